/* What the posterior says of single arms. It is about their mean cores, in the Cores' units. */
#ifndef BLINDPICK_MODEL_MARGINALS_H
#define BLINDPICK_MODEL_MARGINALS_H

#include "common/estimate/model/posterior.h"

/* Within a component, the arm's mean is row·θ + offset + a normal part, which is independent of
 * all but its block's: (20) without an arms x arms matrix. */
typedef struct {
    double offset;
    double variance;
} OwnPart;

/* Writes that row. */
OwnPart posterior_arm(const Posterior *posterior, const Component *component, uint32_t arm,
                      double *row);

/* Writes the posterior mean of every arm of the log. */
bool posterior_means(const Posterior *posterior, double *means, Arena *arena, Error *error);

typedef struct {
    double lower;
    double upper;
} Interval;

/* Writes the central 90% interval of each of `arms`. */
bool posterior_intervals(const Posterior *posterior, const uint32_t *arms, size_t count,
                         Interval *intervals, Arena *arena, Error *error);

/* Writes roughly the variance of every arm's difference from `rival`, in one pass: enough to tell
 * the arms that could win from those that cannot. */
bool posterior_rough_variances(const Posterior *posterior, uint32_t rival, double *variances,
                               Arena *arena, Error *error);

#endif
