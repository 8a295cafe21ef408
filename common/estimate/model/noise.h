/* How noisy each arm is (5, 6), in the units of the clipped values. Arrays have one a position. */
#ifndef BLINDPICK_MODEL_NOISE_H
#define BLINDPICK_MODEL_NOISE_H

#include "common/estimate/model/clipping.h"
#include "common/schedule/prior_columns.h"

typedef struct {
    double scatter;
    double freedom;
    double pattern;   /* what the variance is expected to be, in any unit */
    double allowance; /* the share by which it may well pass what the others' scatter suggests */
} Scatter;

/* What a guess that is worth so many rewards still counts for beside this much freedom. */
double noise_faded(double rewards, double freedom);

/* (5). `guess` is the variance, in units of the pattern, that is believed without any freedom. */
void noise_moderate(const Scatter *scatters, const Teams *teams, const Clipping *clipped,
                    double guess, double *variances);

/* Writes tᵢ, the variance of one of an arm's values. `columns` is NULL where the history's noise is
 * not to be used. */
bool noise_of_arms(const Teams *teams, const Clipping *clipped, const Columns *columns,
                   double *variances, Arena *arena, Error *error);

#endif
