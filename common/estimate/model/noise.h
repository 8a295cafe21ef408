/* How noisy each arm is (6 to 8), in the units of the Cores. Arrays have one a position. */
#ifndef BLINDPICK_MODEL_NOISE_H
#define BLINDPICK_MODEL_NOISE_H

#include "common/estimate/model/cores.h"
#include "common/schedule/prior_columns.h"

typedef struct {
    double scatter;
    double freedom;
    double pattern; /* what the variance is expected to be, in any unit */
} Scatter;

/* (6). `guess` is the variance, in units of the pattern, that is believed without any freedom. */
void noise_moderate(const Scatter *scatters, size_t count, double guess, double *variances);

/* Writes each arm's mean core, and tᵢ, the variance of one of its cores. `columns` is NULL where
 * the history's noise is not to be used. */
bool noise_of_arms(const Teams *teams, const Cores *cores, const Columns *columns, double *means,
                   double *variances, Arena *arena, Error *error);

#endif
