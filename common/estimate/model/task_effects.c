#include "common/estimate/model/task_effects.h"

#include "common/estimate/model/constants.h"
#include "common/linalg/linalg.h"

#include <math.h>
#include <string.h>

enum {
    MAX_STEPS = 60
};

/* Conjugate gradients end with a step that removes less than this share of what is unexplained. */
static const double SETTLED = 1e-6;

/* What rounding may leave of equal values. */
static const double TIED_SCATTER = 1e-20;

/* 1 / the precision with which the team's rewards give its effect. */
static double effect_variance(const TaskEffects *effects, size_t team) {
    const Teams *const teams = effects->teams;
    const SeatWeights weights = team_weights(effects, team);
    double precision = effects->effect_precisions[team];
    for (size_t seat = teams->starts[team]; seat < teams->starts[team + 1]; seat++) {
        precision += seat_weight(weights, seat);
    }
    return 1 / precision;
}

static double surprise(const TaskEffects *effects, size_t seat, const double *means) {
    return (effects->values == NULL ? 0 : effects->values[seat]) -
           means[effects->teams->sitters[seat]];
}

inline double task_effect(const TaskEffects *effects, size_t team, const double *means) {
    const Teams *const teams = effects->teams;
    const SeatWeights weights = team_weights(effects, team);
    double precision = effects->effect_precisions[team];
    double total = 0;
    for (size_t seat = teams->starts[team]; seat < teams->starts[team + 1]; seat++) {
        precision += seat_weight(weights, seat);
        total += seat_weight(weights, seat) * surprise(effects, seat, means);
    }
    return total / precision;
}

/* Adds to the gradient, and returns the quadratic form of the likelihood (7). */
static double misfit(const TaskEffects *effects, const double *means, double *gradient) {
    const Teams *const teams = effects->teams;
    double total = 0;
    for (size_t team = 0; team < teams->count; team++) {
        const SeatWeights weights = team_weights(effects, team);
        const double effect = task_effect(effects, team, means);
        for (size_t seat = teams->starts[team]; seat < teams->starts[team + 1]; seat++) {
            const double deviation = surprise(effects, seat, means);
            const double pull = seat_weight(weights, seat) * (deviation - effect);
            gradient[teams->sitters[seat]] += pull;
            total += pull * deviation;
        }
    }
    return total;
}

bool task_effects_solve(const TaskEffects *effects, double ridge, double *means, double *gradient,
                        Arena *arena, Error *error) {
    const Teams *const teams = effects->teams;
    const size_t count = teams->arm_count;
    double *const scales = ARENA_NEW(arena, double, count);
    double *const direction = ARENA_NEW(arena, double, count);
    double *const change = ARENA_NEW(arena, double, count);
    if (!arena_ok(arena, error)) {
        return false;
    }
    for (size_t team = 0; team < teams->count; team++) {
        const SeatWeights weights = team_weights(effects, team);
        for (size_t seat = teams->starts[team]; seat < teams->starts[team + 1]; seat++) {
            scales[teams->sitters[seat]] += seat_weight(weights, seat);
        }
    }
    TaskEffects without_values = *effects;
    without_values.values = NULL;
    double left = misfit(effects, means, gradient);
    const double rounding = 1e-13 * left;
    double last_length = INFINITY;
    for (int step = 0; step < MAX_STEPS; step++) {
        double length = 0;
        for (size_t arm = 0; arm < count; arm++) {
            const double slope = gradient[arm] - ridge * means[arm];
            change[arm] = slope / (scales[arm] + ridge + 1e-300);
            length += slope * change[arm];
        }
        if (length <= rounding) {
            break;
        }
        for (size_t arm = 0; arm < count; arm++) {
            direction[arm] = change[arm] + length / last_length * direction[arm];
        }
        last_length = length;
        memset(change, 0, count * sizeof *change);
        const double size = length / (misfit(&without_values, direction, change) +
                                      ridge * linalg_dot(count, direction, direction));
        if (!(size > 0 && size < INFINITY)) {
            break;
        }
        linalg_axpy(count, size, direction, means);
        linalg_axpy(count, size, change, gradient);
        left -= size * length;
        if (size * length < SETTLED * left) {
            break;
        }
    }
    return true;
}

static Scatter scatter_in_team(const Teams *teams, const double *values, size_t team,
                               double *mean) {
    Scatter within = {.freedom = (double)team_size(teams, team) - 1};
    double sum = 0;
    for (size_t seat = teams->starts[team]; seat < teams->starts[team + 1]; seat++) {
        sum += values[seat];
    }
    *mean = sum / (within.freedom + 1);
    for (size_t seat = teams->starts[team]; seat < teams->starts[team + 1]; seat++) {
        within.scatter += (values[seat] - *mean) * (values[seat] - *mean);
    }
    return within;
}

/* Neither a tie nor just what its arms always score: those add up alike without any contest. */
static bool is_decided(const Teams *teams, const Clipping *clipped, size_t team, double *mean) {
    double scatter = 0;
    for (size_t seat = teams->starts[team];
         seat < teams->starts[team + 1] && scatter <= TIED_SCATTER; seat++) {
        scatter += clipped->arms[teams->sitters[seat]].scatter;
    }
    return scatter_in_team(teams, clipped->values, team, mean).scatter > TIED_SCATTER &&
           scatter > TIED_SCATTER;
}

/* `means` has room for one a team. */
static bool is_contest(const Teams *teams, const Clipping *clipped, double *means) {
    size_t count = 0;
    for (size_t team = 0; team < teams->count; team++) {
        count += is_decided(teams, clipped, team, &means[count]);
    }
    const double usual = count > 0 ? order_nth_largest(means, count, count / 2) : 0;
    size_t alike = 0;
    size_t unlike = 0;
    for (size_t team = 0; team < teams->count && count >= CONTESTS_SEEN * (1 + unlike); team++) {
        double mean = 0;
        const bool counts = is_decided(teams, clipped, team, &mean);
        const bool is_alike = fabs(mean - usual) < 1e-3;
        alike += is_alike && counts;
        unlike += !is_alike && team_size(teams, team) > 1;
    }
    return alike >= CONTESTS_SEEN * (1 + unlike);
}

/* (8). */
static void rescale_contests(const Teams *teams, const double *clipped, double *values) {
    const double arms = (double)teams->arm_count;
    for (size_t team = 0; team < teams->count; team++) {
        const double size = fmin((double)team_size(teams, team), arms);
        const double factor = size > 1 ? (size - 1) / size * arms / (arms - 1) : 1;
        for (size_t seat = teams->starts[team]; seat < teams->starts[team + 1]; seat++) {
            values[seat] = factor * clipped[seat];
        }
    }
}

/* In the history, the share of an arm's noise that was not the tasks' difficulty. */
static double past_share_within(const Columns *columns, uint32_t arm) {
    if (columns == NULL || !columns->log->settings.prior.from_history) {
        return 1;
    }
    double within = columns_variance(columns, arm, PRIOR_RESIDUAL);
    for (size_t factor = 0; factor < columns->log->settings.prior.rank; factor++) {
        within += columns_variance(columns, arm, (PriorField)(PRIOR_FIELD_COUNT + factor));
    }
    return (within + LEAST_PAST_NOISE) /
           (columns_variance(columns, arm, PRIOR_NOISE) + LEAST_PAST_NOISE);
}

/* Weighs the seats by the pattern, with every task's effect free. Returns U of (7), the variance
 * within teams, arms' differences included, in units of the pattern. */
static double free_effects(TaskEffects *effects, const Scatter *scatters, const double *totals) {
    const Teams *const teams = effects->teams;
    double scatter = 0;
    double weights = 0;
    double as_alone = 0;
    for (size_t position = 0; position < teams->arm_count; position++) {
        effects->weights[position] = effects->lone_weights[position] =
            1 / scatters[position].pattern;
    }
    for (size_t team = 0; team < teams->count; team++) {
        double mean = 0;
        const Scatter within = scatter_in_team(teams, effects->values, team, &mean);
        scatter += within.scatter;
        for (size_t seat = teams->starts[team]; seat < teams->starts[team + 1]; seat++) {
            const uint32_t position = teams->sitters[seat];
            const double share = within.freedom / (within.freedom + 1);
            weights += share * scatters[position].pattern;
            as_alone += share * totals[position];
        }
    }
    const double freedom = (double)(teams->seat_count - teams->count);
    const double imagined = noise_faded(IMAGINED_REWARDS, freedom);
    effects->signal = (scatter + imagined) / (freedom + IMAGINED_REWARDS);
    return fmin(scatter * freedom + imagined * as_alone, as_alone * (freedom + IMAGINED_REWARDS)) /
           (freedom + IMAGINED_REWARDS) / weights;
}

/* S and f of (7), from the residuals of the two-way fit. `seats` has one a position, all zero. */
static void scatter_about_fit(const TaskEffects *effects, const double *means, Scatter *scatters,
                              double *seats) {
    const Teams *const teams = effects->teams;
    for (size_t team = 0; team < teams->count; team++) {
        if (team_size(teams, team) == 1) {
            continue;
        }
        const SeatWeights weights = team_weights(effects, team);
        const double effect = task_effect(effects, team, means);
        const double variance = effect_variance(effects, team);
        for (size_t seat = teams->starts[team]; seat < teams->starts[team + 1]; seat++) {
            const double residual = surprise(effects, seat, means) - effect;
            scatters[teams->sitters[seat]].scatter += residual * residual;
            scatters[teams->sitters[seat]].freedom += 1 - seat_weight(weights, seat) * variance;
            seats[teams->sitters[seat]]++;
        }
    }
    double freedom = (double)teams->seat_count - (double)teams->count;
    double claimed = 0;
    for (size_t position = 0; position < teams->arm_count; position++) {
        freedom -= effects->roots[position] != position;
        scatters[position].freedom *= 1 - 1 / fmax(seats[position], 1);
        claimed += scatters[position].freedom;
    }
    for (size_t position = 0; position < teams->arm_count; position++) {
        scatters[position].freedom *= freedom / fmax(claimed, 1e-300);
    }
}

/* τ² of (7). A few tasks understate how far tasks differ, however many rewards they have. */
static void weigh_teams(TaskEffects *effects, const double *totals) {
    const Teams *const teams = effects->teams;
    const double margin = 1 + FEW_TASKS / (double)teams->count;
    for (size_t position = 0; position < teams->arm_count; position++) {
        effects->weights[position] = 1 / effects->noises[position];
        effects->lone_weights[position] = 1 / totals[position];
    }
    for (size_t team = 0; team < teams->count; team++) {
        const bool is_shared = team_size(teams, team) > 1;
        double weights = 0;
        double beyond = 0;
        for (size_t seat = teams->starts[team]; seat < teams->starts[team + 1]; seat++) {
            const uint32_t position = teams->sitters[seat];
            weights += effects->weights[position];
            beyond += effects->weights[position] * totals[position] - 1;
        }
        effects->effect_precisions[team] = is_shared && effects->is_contest ? 0
                                           : is_shared && beyond > 0 ? weights / (margin * beyond)
                                                                     : INFINITY;
    }
}

bool task_effects_fit(TaskEffects *effects, const Teams *teams, const Clipping *clipped,
                      const Columns *columns, const double *totals, Arena *arena, Error *error) {
    const size_t count = teams->arm_count;
    *effects = (TaskEffects){
        .teams = teams,
        .values = clipped->values,
        .weight_keys = teams->sitters,
        .weights = ARENA_NEW(arena, double, count),
        .lone_weights = ARENA_NEW(arena, double, count),
        .effect_precisions = ARENA_NEW(arena, double, teams->count),
        .noises = ARENA_NEW(arena, double, count),
        .roots = ARENA_NEW(arena, uint32_t, count),
    };
    Scatter *const scatters = ARENA_NEW(arena, Scatter, count);
    double *const means = ARENA_NEW(arena, double, 3 * count);
    double *const of_teams = ARENA_NEW(arena, double, teams->count);
    if (!arena_ok(arena, error)) {
        return false;
    }
    effects->is_contest = is_contest(teams, clipped, of_teams);
    if (effects->is_contest) {
        double *const values = ARENA_NEW(arena, double, teams->seat_count);
        if (!arena_ok(arena, error)) {
            return false;
        }
        rescale_contests(teams, clipped->values, values);
        effects->values = values;
    }
    teams_link(teams, effects->roots);
    for (size_t position = 0; position < count; position++) {
        scatters[position].pattern =
            totals[position] * past_share_within(columns, teams->arms[position]);
    }
    const double guess = free_effects(effects, scatters, totals);
    if (!task_effects_solve(effects, 0, means, means + count, arena, error)) {
        return false;
    }
    scatter_about_fit(effects, means, scatters, means + 2 * count);
    /* Until the residuals tell them apart, noise and arms have equal parts in a team's scatter. */
    noise_moderate(scatters, teams, clipped, guess / 2, effects->noises);
    /* Arms that went together on every task so far may part on the next. */
    for (size_t position = 0; position < count; position++) {
        effects->noises[position] +=
            PARTING_REWARDS * totals[position] / (teams->counts[position] + IMAGINED_REWARDS);
    }
    weigh_teams(effects, totals);
    return true;
}
