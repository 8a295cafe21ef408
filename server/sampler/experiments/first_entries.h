/* The first entries of an experiment. */
#ifndef BLINDPICK_EXPERIMENTS_FIRST_ENTRIES_H
#define BLINDPICK_EXPERIMENTS_FIRST_ENTRIES_H

#include "common/documents/experiment_input.h"
#include "server/sampler/experiments/experiment.h"

/* Fits the prior and puts the arms in the log, in a state that has no record yet. Nothing points
 * into `input` afterwards. */
bool first_entries_log(const ExperimentInput *input, Digest digest, Change *change, Error *error);

/* Writes those arms' records, which must come before any other entry. */
void first_entries_record(Change *change);

#endif
