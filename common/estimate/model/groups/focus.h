/* From an arm's overall mean μ to its mean on some groups, which count alike. All is in the
 * units of the clipped values. */
#ifndef BLINDPICK_GROUPS_FOCUS_H
#define BLINDPICK_GROUPS_FOCUS_H

#include "common/estimate/model/likelihood.h"

/* It is kept·μ + offset + lean·(the error of the groups' fitted effect) + a normal part. */
typedef struct {
    double kept;
    double offset;
    double lean;
    double variance;
    double pull; /* that effect is lower by so much, for each unit by which μ is higher */
} FocusedArm;

typedef struct {
    FocusedArm *arms;       /* one an arm of the log */
    double effect_variance; /* of that effect, given every μ */
    double level_variance;  /* of what moves all arms alike beside it */
} Focus;

/* Overwrites `focus`, whose `arms` are the caller's. `groups` are as in a Query.
 * `means` has the posterior mean of μ for each arm. */
void focus_on(Focus *focus, const Likelihood *likelihood, const double *means,
              const uint32_t *groups, size_t group_count);

/* Turns `count` draws of μ into draws of the mean on the groups. `errors` are the effect's, and
 * `normals` the arm's own, and both are stretched as μ is. */
static inline void focus_draw(FocusedArm arm, size_t count, const double *errors,
                              const double *normals, const double *stretches,
                              double *restrict values) {
    const double deviation = sqrt(arm.variance);
    for (size_t draw = 0; draw < count; draw++) {
        values[draw] = arm.kept * values[draw] + arm.offset + arm.lean * errors[draw] +
                       deviation * stretches[draw] * normals[draw];
    }
}

#endif
