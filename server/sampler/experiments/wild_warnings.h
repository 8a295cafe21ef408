/* Tells the platform of the scores in its history that the fit will not take at face value. */
#ifndef BLINDPICK_EXPERIMENTS_WILD_WARNINGS_H
#define BLINDPICK_EXPERIMENTS_WILD_WARNINGS_H

#include "common/documents/experiment_input.h"

/* Adds to the input's report. It fits nothing, so a dry run gives the same warnings. */
bool warn_of_wild_scores(ExperimentInput *input, Error *error);

#endif
