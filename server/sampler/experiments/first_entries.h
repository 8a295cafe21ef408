/* The first entries of an experiment. */
#ifndef BLINDPICK_EXPERIMENTS_FIRST_ENTRIES_H
#define BLINDPICK_EXPERIMENTS_FIRST_ENTRIES_H

#include "common/documents/experiment_input.h"
#include "server/sampler/experiments/experiment.h"

/* Fits the prior and publishes the arms, in a state that has no record yet. Nothing points into
 * `input` afterwards. */
bool publish_first_entries(const ExperimentInput *input, Digest digest, Change *change,
                           Error *error);

#endif
