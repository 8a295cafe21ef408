/* The arms of a team share their task's effect (7) and (8): a value is its arm's mean, plus that
 * effect, plus noise. This finds the variances of the last two, in the units of the clipped values.
 */
#ifndef BLINDPICK_MODEL_TASK_EFFECTS_H
#define BLINDPICK_MODEL_TASK_EFFECTS_H

#include "common/estimate/model/noise.h"

typedef struct {
    const Teams *teams;
    const double *values; /* one a seat: its value, rescaled in a contest */
    /* 1 / the variance of a seat's noise, by its key. Arms' seats weigh alike, so for tasks that is
     * the position. */
    const uint32_t *weight_keys;
    double *weights;
    double *lone_weights;      /* in a team of one */
    double *effect_precisions; /* one a team: 1 / τ²; infinite for a team of one, 0 in a contest */
    double *noises;            /* one a position: σᵢ², its noise within a team */
    uint32_t *roots;           /* one a position, from teams_link */
    double signal;             /* roughly the variance among the arms' means */
    /* Every team's rewards add up alike, as with wins and losses: they only compare its arms. */
    bool is_contest;
} TaskEffects;

typedef struct {
    const uint32_t *keys;
    const double *by_key;
} SeatWeights;

static inline SeatWeights team_weights(const TaskEffects *effects, size_t team) {
    return (SeatWeights){effects->weight_keys, team_size(effects->teams, team) > 1
                                                   ? effects->weights
                                                   : effects->lone_weights};
}

static inline double seat_weight(SeatWeights weights, size_t seat) {
    return weights.by_key[weights.keys[seat]];
}

/* For teams of which some are shared. `totals` is from noise_of_arms, and `columns` as there.
 * The arrays are the arena's. */
bool task_effects_fit(TaskEffects *effects, const Teams *teams, const Clipping *clipped,
                      const Columns *columns, const double *totals, Arena *arena, Error *error);

/* The expected effect of a team's task, given the arms' means, which have one a position. */
double task_effect(const TaskEffects *effects, size_t team, const double *means);

/* Writes the means that fit the values best, under a prior about 0 of precision `ridge`, and the
 * gradient of the log likelihood there. Both have one a position, and are zero to begin with. */
bool task_effects_solve(const TaskEffects *effects, double ridge, double *means, double *gradient,
                        Arena *arena, Error *error);

#endif
