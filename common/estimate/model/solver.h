/* The normal posterior of θ for one Shape, with the arms' own parts integrated out. It gets
 * (13) and (14) from matrices of the rows' width, by the Woodbury identity. */
#ifndef BLINDPICK_MODEL_SOLVER_H
#define BLINDPICK_MODEL_SOLVER_H

#include "common/estimate/model/hypotheses.h"

/* Arms of nearly the same precision. Without a prior they weigh alike in every shape, so very many
 * arms are summed once, and not once for each shape. */
typedef struct {
    size_t arms;
    double variance; /* the mean of 1 / precision */
    double *gram;
} Band;

typedef struct {
    const Likelihood *likelihood;
    Hypotheses hypotheses;
    size_t width;
    double freedom;    /* ν of (13) */
    size_t band_count; /* 0 where arms are weighed one by one */
    Band *bands;

    /* After solver_weigh_arms. */
    double *gram; /* (width + 1)² */
    double arms_log_determinant;

    /* After solver_log_weight. θ is `deviations` times what `lower` and `solved` are about. */
    double noise; /* σ² of (13) */
    double *deviations;
    double *lower;
    double *solved; /* two rows: L⁻¹ of the rows' weighted sum with the values, and of the pinned
                       function */
    Normal free;    /* φ: m and v of (13) */
    Normal pinned;  /* φ, over all hypotheses */
    double same_units; /* the chance that the rewards are in the prior's units */

    /* After solver_moments. */
    double *mean;
    double *covariance;

    double *pending; /* rows on their way into `gram` */
    double *linked;  /* the covariance of one block's values */
} Solver;

/* The arrays are the arena's. */
bool solver_start(Solver *solver, const Likelihood *likelihood, Arena *arena, Error *error);

/* The only step that reads the arms. It holds for every shape with this `trusts_prior` and `own`.
 */
void solver_weigh_arms(Solver *solver, const Shape *shape);

/* The logarithm of (13), the shape's prior chance times its marginal likelihood, up to a constant
 * that all shapes share. −∞ where rounding has spoilt it. */
double solver_log_weight(Solver *solver, const Shape *shape);

/* For the shape whose weight was just found, once. */
void solver_moments(Solver *solver);

#endif
