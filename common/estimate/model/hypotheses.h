/* What is believed before any reward: how likely each Shape is, and what goes with it.
 *
 * A shape is first solved with the level and the slope on the prior mean left free. Each hypothesis
 * then pins one linear function of θ, which takes only a few numbers to weigh:
 * - where the prior is trusted, the slope: rewards are in the history's units, or in one of a range
 *   of others, and the sizes of the other variances go with the unit;
 * - otherwise the mean of an arm whose kernel row is zero: it is 0, as in the paper, or anything.
 */
#ifndef BLINDPICK_MODEL_HYPOTHESES_H
#define BLINDPICK_MODEL_HYPOTHESES_H

#include "common/estimate/model/likelihood.h"

typedef struct {
    double mean;
    double variance;
} Normal;

/* A point of the grid: the variances of the prior (9), in units of the noise's. */
typedef struct {
    bool trusts_prior; /* or else the history says nothing about these rewards */
    double own;        /* a */
    double factors;    /* b */
    double kernel;     /* k */
} Shape;

/* dᵢ of (9): the prior variance of an arm's own part, in units of the noise's. */
static inline double own_variance(const Likelihood *likelihood, const Shape *shape, uint32_t arm) {
    return shape->trusts_prior
               ? shape->own * likelihood->own_scales[arm] + likelihood->own_floors[arm]
               : shape->own;
}

typedef struct {
    const Likelihood *likelihood;
    double same_units_odds; /* ω of (12) */
    double origin;          /* o of (11): a reward of 0 */
    bool has_origin;
} Hypotheses;

Hypotheses hypotheses_for(const Likelihood *likelihood);

/* The most likely shape. Where there are no factors or no kernel, that variance is 0. */
Shape hypotheses_usual_shape(const Hypotheses *hypotheses, bool trusts_prior);

/* Writes the prior variance of each coefficient of θ (9). */
void hypotheses_variances(const Hypotheses *hypotheses, const Shape *shape, double *variances);

/* Writes the coefficients of φ, the function that is pinned. */
void hypotheses_function(const Hypotheses *hypotheses, const Shape *shape, double *function);

/* Takes the function's posterior while free, and replaces it by that over all hypotheses. Returns
 * the logarithm of what the shape's marginal likelihood (13) is multiplied by in (13), and
 * writes the share of that in which the rewards are in the prior's units. */
double hypotheses_weigh(const Hypotheses *hypotheses, const Shape *shape, double noise,
                        Normal *function, double *same_units);

#endif
