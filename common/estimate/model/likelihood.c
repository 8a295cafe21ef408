#include "common/estimate/model/likelihood.h"

#include "common/estimate/model/constants.h"
#include "common/linalg/linalg.h"

#include <math.h>
#include <string.h>

/* Replaces the rows' products with the rewards by those with the values. Returns the values'
 * scatter about their arms' means. */
static double cross_with_values(const Likelihood *likelihood, const Question *question,
                                RowMoments *pulled) {
    const Teams *const teams = &likelihood->teams;
    const size_t width = log_row_width(question->log);
    memset(pulled->cross, 0, width * sizeof *pulled->cross);
    double scatter = 0;
    for (size_t seat = 0; seat < teams->seat_count; seat++) {
        const double value = likelihood->clipped.values[seat];
        const size_t round = seat_reward(teams, question, seat)->round;
        const double *const row = question->log->round_rows + (round - 1) * width;
        for (size_t column = 0; column < width; column++) {
            pulled->cross[column] += value * (row[column] - pulled->mean[column]);
        }
        scatter += pow(value - likelihood->values[teams->sitters[seat]], 2);
    }
    return scatter;
}

/* With a kernel every round, an arm is seen through the rows that it was pulled with, and how its
 * rewards follow those rows says more about the kernel's coefficients. */
static void use_pulled_rows(Likelihood *likelihood, const RowMoments *pulled) {
    const Columns *const columns = &likelihood->columns;
    const size_t dimension = columns->width - columns->first_kernel;
    const size_t size = columns->width + 1;
    double *const block = likelihood->within + columns->first_kernel * (size + 1);
    const double *const scales = columns->scales;
    for (size_t i = 0; i < dimension; i++) {
        for (size_t j = 0; j < dimension; j++) {
            block[i * size + j] = pulled->scatter[i * dimension + j] * scales[i] * scales[j];
        }
        block[i * size + dimension] = pulled->cross[i] * scales[i];
    }
    for (size_t position = 0; position < likelihood->teams.arm_count; position++) {
        const double *const offsets =
            pulled->arm_means + likelihood->teams.arms[position] * dimension;
        double *const row = seen_row(likelihood, position) + columns->first_kernel;
        for (size_t i = 0; i < dimension; i++) {
            row[i] = offsets[i] * scales[i];
        }
        for (size_t i = 0; i < dimension; i++) {
            const double weight = likelihood->precisions[position] * row[i];
            linalg_axpy(dimension, -weight, row, block + i * size);
            block[i * size + dimension] -= weight * likelihood->values[position];
        }
        for (size_t i = 0; i < dimension; i++) {
            row[i] += (pulled->mean[i] - columns->centres[i]) * scales[i];
        }
    }
    for (size_t i = 0; i < dimension; i++) {
        block[dimension * size + i] = block[i * size + dimension];
    }
}

static bool start_columns(Likelihood *likelihood, const Question *question, RowMoments *pulled,
                          Error *error) {
    const size_t width = log_row_width(question->log);
    double *const variances = ARENA_NEW(question->arena, double, width);
    if (!arena_ok(question->arena, error) ||
        (width > 0 &&
         !statistics_rows(question->statistics, question->log, question->arena, pulled, error))) {
        return false;
    }
    for (size_t column = 0; column < width; column++) {
        variances[column] =
            pulled->scatter[column * (width + 1)] / fmax((double)question->statistics->count, 1);
    }
    return columns_start(&likelihood->columns, question->log, !question->query->ignore_prior,
                         width > 0 ? variances : NULL, question->arena, error);
}

void likelihood_copy(const Likelihood *likelihood, size_t position, double *row) {
    const size_t width = likelihood->columns.width;
    if (likelihood->rows == NULL) {
        columns_row(&likelihood->columns, likelihood->teams.arms[position], row);
    } else {
        memcpy(row, seen_row(likelihood, position), width * sizeof *row);
    }
    row[width] = likelihood->values[position];
}

/* Leaves the variance of each value in `precisions`. */
static bool measure_arms(Likelihood *likelihood, const Question *question, Error *error) {
    Arena *const arena = question->arena;
    const Teams *const teams = &likelihood->teams;
    const Columns *const past = likelihood->columns.has_prior ? &likelihood->columns : NULL;
    if (!noise_of_arms(teams, &likelihood->clipped, past, likelihood->noises, arena, error)) {
        return false;
    }
    likelihood->usual_noise = teams->seat_count == 0;
    for (size_t position = 0; position < teams->arm_count; position++) {
        const double count = teams->counts[position];
        likelihood->usual_noise += likelihood->noises[position] * count / (double)teams->seat_count;
        likelihood->values[position] = likelihood->clipped.arms[position].mean;
        likelihood->precisions[position] = likelihood->noises[position] / count;
    }
    likelihood->within_freedom = fmax((double)(teams->seat_count - teams->arm_count) -
                                          fmax((double)teams->shared_count - 1, 0),
                                      0);
    const TaskEffects *const tasks = teams->shared_count > 0 ? &likelihood->effects : NULL;
    const TaskEffects *const links = likelihood->has_groups ? &likelihood->groups.effects : tasks;
    return (tasks == NULL || task_effects_fit(&likelihood->effects, teams, &likelihood->clipped,
                                              past, likelihood->noises, arena, error)) &&
           (!likelihood->has_groups ||
            group_parts_fit(&likelihood->groups, question, teams, &likelihood->clipped, tasks,
                            likelihood->noises, error)) &&
           (links == NULL || blocks_form(&likelihood->blocks, links, likelihood->values,
                                         likelihood->precisions, arena, error));
}

/* (15). A few arms cannot show how far the next may be from them, however exactly they are known.
 */
static double untried_variance(const Likelihood *likelihood) {
    const Clipping *const clipped = &likelihood->clipped;
    const size_t tried = likelihood->teams.arm_count;
    const Settings *const settings = &likelihood->columns.log->settings;
    const double reach = settings->has_reward_range
                             ? (settings->reward_range[1] - settings->reward_range[0]) / 2
                             : fmax(clipped->scale * sqrt(clipped->spread), fabs(clipped->centre));
    return tried == 0 || tried >= ENOUGH_TRIED
               ? 0
               : pow(fmin(reach / clipped->scale, 1e50) * exp2(1 - (double)tried), 2);
}

/* (9). Rewards that are quieter than the history's, at its level, may be in its units and lack only
 * the outcomes that made its noise. The further the level is off, the more often those would come.
 */
static double unshown_noise(const Likelihood *likelihood) {
    const Columns *const columns = &likelihood->columns;
    const Settings *const settings = &columns->log->settings;
    const PriorSummary *const prior = &settings->prior;
    const Teams *const teams = &likelihood->teams;
    if (!columns->has_prior || !prior->from_history || teams->seat_count == 0) {
        return 0;
    }
    const double count = (double)teams->seat_count;
    double past = LEAST_PAST_NOISE;
    for (size_t position = 0; position < teams->arm_count; position++) {
        past += teams->counts[position] / count *
                columns_variance(columns, teams->arms[position], PRIOR_NOISE);
    }
    const double typical = prior->parameters[PRIOR_TYPICAL_NOISE];
    const double reach = settings->has_reward_range
                             ? (settings->reward_range[1] - settings->reward_range[0]) / typical
                             : SURPRISE_REACH;
    const double chance = pow(likelihood->level_miss, 2) / past + past / (reach * reach);
    const double unit = typical / likelihood->clipped.scale;
    return fmax(past * pow(fmin(unit, 1e50), 2) - likelihood->usual_noise, 0) /
           (1 + exp(count * chance) / SAME_UNITS_ODDS);
}

static bool size_own_parts(Likelihood *likelihood, Arena *arena, Error *error) {
    const Columns *const columns = &likelihood->columns;
    const Teams *const teams = &likelihood->teams;
    const size_t count = columns->log->arm_count;
    likelihood->own_scales = ARENA_NEW(arena, double, count);
    likelihood->own_floors = ARENA_NEW(arena, double, count);
    if (!arena_ok(arena, error)) {
        return false;
    }
    for (size_t position = 0; position < teams->arm_count; position++) {
        const double standing = columns_standing(columns, teams->arms[position]);
        likelihood->usual_standing +=
            teams->counts[position] / (double)teams->seat_count * standing;
        moments_add(&likelihood->tried_standings, standing);
    }
    const PriorSummary *const prior = &columns->log->settings.prior;
    likelihood->level_miss =
        prior_relative(prior, likelihood->clipped.centre - prior->parameters[PRIOR_LEVEL]) -
        likelihood->usual_standing;
    for (uint32_t arm = 0; arm < count; arm++) {
        const double standing = columns_standing(columns, arm);
        const double distance = teams->arm_count > 0 ? standing - likelihood->usual_standing : 0;
        moments_add(&likelihood->standings, standing);
        likelihood->own_scales[arm] = columns_variance(columns, arm, PRIOR_RESIDUAL) + 1e-12;
        likelihood->own_floors[arm] =
            columns_variance(columns, arm, PRIOR_MEAN_ERROR) + BEND * distance * distance;
    }
    moments_end(&likelihood->standings, 1);
    moments_end(&likelihood->tried_standings, 1);
    return true;
}

static void use_usual_noise_as_unit(Likelihood *likelihood) {
    const Blocks *const blocks = &likelihood->blocks;
    for (size_t position = 0; position < likelihood->teams.arm_count; position++) {
        likelihood->precisions[position] =
            likelihood->usual_noise / likelihood->precisions[position];
    }
    for (size_t cell = 0; cell < blocks->cell_count; cell++) {
        blocks->blocks[0].precision[cell] *= likelihood->usual_noise;
        blocks->blocks[0].covariance[cell] /= likelihood->usual_noise;
    }
}

bool likelihood_gather(Likelihood *likelihood, const Question *question, Error *error) {
    Arena *const arena = question->arena;
    const Teams *const teams = &likelihood->teams;
    const Columns *const columns = &likelihood->columns;
    RowMoments pulled = {0};
    *likelihood = (Likelihood){0};
    const Query *const query = question->query;
    const bool has_rows = log_row_width(question->log) > 0;
    likelihood->has_groups = !has_rows && question->reward_count > 0 &&
                             (query->group_count > 0 || question_has_groups(question));
    const bool needs_seats = has_rows || likelihood->has_groups || query->task_count > 0;
    if (!start_columns(likelihood, question, &pulled, error) ||
        !teams_gather(&likelihood->teams, question, needs_seats, error) ||
        !clipping_apply(&likelihood->clipped, question, teams, columns->has_prior, error)) {
        return false;
    }
    const size_t size = columns->width + 1;
    likelihood->noises = ARENA_NEW(arena, double, teams->arm_count);
    likelihood->values = ARENA_NEW(arena, double, teams->arm_count);
    likelihood->precisions = ARENA_NEW(arena, double, teams->arm_count);
    if (columns->has_prior || pulled.mean != NULL) {
        likelihood->rows = ARENA_NEW(arena, double, (columns->width * teams->arm_count));
    }
    likelihood->within = ARENA_NEW(arena, double, (size * size));
    if (!arena_ok(arena, error) || !measure_arms(likelihood, question, error) ||
        (columns->has_prior && !size_own_parts(likelihood, arena, error))) {
        return false;
    }
    for (size_t position = 0; likelihood->rows != NULL && position < teams->arm_count; position++) {
        columns_row(columns, teams->arms[position], seen_row(likelihood, position));
    }
    likelihood->untried_variance = untried_variance(likelihood);
    const double freedom = likelihood->within_freedom;
    double *const scatter = &likelihood->within[size * size - 1];
    if (pulled.mean == NULL) {
        use_usual_noise_as_unit(likelihood);
        *scatter = (freedom + IMAGINED_REWARDS) * likelihood->usual_noise;
    } else { /* Most of an arm's scatter may be the rows' doing, so all count as equally noisy. */
        memcpy(likelihood->precisions, teams->counts, teams->arm_count * sizeof(double));
        *scatter = cross_with_values(likelihood, question, &pulled) +
                   noise_faded(IMAGINED_REWARDS, freedom);
        use_pulled_rows(likelihood, &pulled);
    }
    *scatter += (freedom + IMAGINED_REWARDS) * unshown_noise(likelihood);
    return true;
}
