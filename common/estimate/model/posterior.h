/* The posterior of   μ = x·θ + u   (9), in the units of the Likelihood.
 *
 * Given the variances of θ and of the own parts it is normal, and costs one Cholesky factorisation
 * of the rows' width. Those variances are unknown and are averaged over. The result is a mixture
 * with one component for each size of the own parts (14). */
#ifndef BLINDPICK_MODEL_POSTERIOR_H
#define BLINDPICK_MODEL_POSTERIOR_H

#include "common/estimate/model/hypotheses.h"

typedef struct {
    double weight;
    Shape shape;        /* only `trusts_prior` and `own` hold for all of it */
    double noise;       /* σ², the variance of a usual reward */
    double same_units;  /* the chance that the rewards are in the prior's units */
    double *mean;       /* of θ */
    double *covariance; /* of θ */

    /* For the arms in blocks, after component_link. Their own parts have the precision
     * P = Λ + D⁻¹, in units of `noise`. */
    double *explained;   /* width + 1 a member: its row of P⁻¹Λ·[X z] */
    double *own_factors; /* block by block: the Cholesky factor of P */
} Component;

enum {
    MAX_COMPONENTS = 96
};

typedef struct {
    const Likelihood *likelihood;
    double freedom;     /* ν, of the noise's estimate */
    double other_units; /* the chance that they are not, over all components */
    size_t count;
    Component components[MAX_COMPONENTS]; /* their weights sum to 1 */
} Posterior;

/* The arrays are the arena's. Without rewards it needs a prior, and gives that. */
bool posterior_fit(Posterior *posterior, const Likelihood *likelihood, Arena *arena, Error *error);

/* posterior_fit has done this for its components. The arrays are the arena's. */
bool component_link(Component *component, const Likelihood *likelihood, Arena *arena, Error *error);

#endif
