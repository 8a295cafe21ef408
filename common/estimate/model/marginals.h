/* What the posterior says of single arms. It is about their mean clipped, in the Clipping' units.
 */
#ifndef BLINDPICK_MODEL_MARGINALS_H
#define BLINDPICK_MODEL_MARGINALS_H

#include "common/estimate/model/posterior.h"

/* Within a component, the arm's mean is row·θ + offset + a normal part, which is independent of
 * all but its block's: (14) without an arms x arms matrix. */
typedef struct {
    double offset;
    double variance; /* 0 in a block, whose parts are known only together */
} OwnPart;

/* Writes that row. */
OwnPart posterior_arm(const Posterior *posterior, const Component *component, uint32_t arm,
                      double *row);

/* Writes the posterior mean of every arm of the log. */
bool posterior_means(const Posterior *posterior, double *means, Arena *arena, Error *error);

/* Writes every arm's variance under one normal distribution that is close to the mixture. */
bool posterior_variances(const Posterior *posterior, double *variances, Arena *arena, Error *error);

/* λ of (17). At most 1, for the last of all arms where only the very first were tried. It is 0 for
 * one that stands no further to this side than a tried arm. */
double posterior_novelty(const Posterior *posterior, size_t side, double standing);

#endif
