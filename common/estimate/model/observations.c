#include "common/estimate/model/observations.h"

#include "common/estimate/model/constants.h"
#include "common/estimate/model/kinship.h"
#include "common/linalg/linalg.h"

#include <math.h>
#include <string.h>

/* Replaces the rows' products with the rewards by those with the cores. Returns the cores' scatter
 * about their arms' means. */
static double cross_with_cores(const Observations *observations, const Question *question,
                               RowMoments *pulled) {
    const Teams *const teams = &observations->teams;
    const size_t width = log_row_width(question->log);
    memset(pulled->cross, 0, width * sizeof *pulled->cross);
    double scatter = 0;
    for (size_t seat = 0; seat < teams->seat_count; seat++) {
        const double value = observations->cores.values[seat];
        const size_t round = question->rewards[teams->rewards[seat]].round;
        const double *const row = question->log->round_rows + (round - 1) * width;
        for (size_t column = 0; column < width; column++) {
            pulled->cross[column] += value * (row[column] - pulled->mean[column]);
        }
        scatter += pow(value - observations->values[teams->sitters[seat]], 2);
    }
    return scatter;
}

/* With a kernel every round, an arm is seen through the rows that it was pulled with, and how its
 * rewards follow those rows says more about the kernel's coefficients. */
static void use_pulled_rows(Observations *observations, const RowMoments *pulled) {
    const Columns *const columns = &observations->columns;
    const size_t dimension = columns->width - columns->first_kernel;
    const size_t size = columns->width + 1;
    double *const block = observations->within + columns->first_kernel * (size + 1);
    const double *const scales = columns->scales;
    for (size_t i = 0; i < dimension; i++) {
        for (size_t j = 0; j < dimension; j++) {
            block[i * size + j] = pulled->scatter[i * dimension + j] * scales[i] * scales[j];
        }
        block[i * size + dimension] = pulled->cross[i] * scales[i];
    }
    for (size_t position = 0; position < observations->teams.arm_count; position++) {
        const double *const offsets =
            pulled->arm_means + observations->teams.arms[position] * dimension;
        double *const row = observed_row(observations, position) + columns->first_kernel;
        for (size_t i = 0; i < dimension; i++) {
            row[i] = offsets[i] * scales[i];
        }
        for (size_t i = 0; i < dimension; i++) {
            const double weight = observations->precisions[position] * row[i];
            linalg_axpy(dimension, -weight, row, block + i * size);
            block[i * size + dimension] -= weight * observations->values[position];
        }
        for (size_t i = 0; i < dimension; i++) {
            row[i] += (pulled->mean[i] - columns->centres[i]) * scales[i];
        }
    }
    for (size_t i = 0; i < dimension; i++) {
        block[dimension * size + i] = block[i * size + dimension];
    }
}

static bool start_columns(Observations *observations, const Question *question, RowMoments *pulled,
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
    return columns_start(&observations->columns, question->log, !question->query->ignore_prior,
                         width > 0 ? variances : NULL, question->arena, error);
}

void observations_copy(const Observations *observations, size_t position, double *row) {
    const size_t width = observations->columns.width;
    if (observations->rows == NULL) {
        columns_row(&observations->columns, observations->teams.arms[position], row);
    } else {
        memcpy(row, observed_row(observations, position), width * sizeof *row);
    }
    row[width] = observations->values[position];
}

/* Leaves the variance of each value in `precisions`. */
static bool measure_arms(Observations *observations, double sign, Arena *arena, Error *error) {
    const Teams *const teams = &observations->teams;
    const Columns *const past = observations->columns.has_prior ? &observations->columns : NULL;
    if (!noise_of_arms(teams, &observations->cores, past, observations->values,
                       observations->noises, arena, error)) {
        return false;
    }
    observations->usual_noise = teams->seat_count == 0;
    for (size_t position = 0; position < teams->arm_count; position++) {
        const double count = teams->counts[position];
        observations->usual_noise +=
            observations->noises[position] * count / (double)teams->seat_count;
        observations->usual_count += count * count / (double)teams->seat_count;
        observations->precisions[position] = observations->noises[position] / count;
    }
    observations->within_freedom = fmax((double)(teams->seat_count - teams->arm_count) -
                                            fmax((double)teams->shared_count - 1, 0),
                                        0);
    return teams->shared_count == 0 ||
           (task_effects_fit(&observations->effects, teams, &observations->cores, past,
                             observations->noises, sign, arena, error) &&
            blocks_form(&observations->blocks, &observations->effects, observations->values,
                        observations->precisions, arena, error) &&
            kinship_add(&observations->blocks, &observations->effects, &observations->columns,
                        arena, error));
}

/* (21). A few arms cannot show how far the next may be from them, however exactly they are known.
 */
static double untried_variance(const Observations *observations) {
    const Cores *const cores = &observations->cores;
    const size_t tried = observations->teams.arm_count;
    const double half_range = (cores->bounds[1] - cores->bounds[0]) / 2;
    const double reach =
        isfinite(half_range) ? half_range : fmax(cores->scale, fabs(cores->centre));
    return tried == 0 || tried >= ENOUGH_TRIED
               ? 0
               : pow(fmin(reach / cores->scale, 1e50) * pow(UNTRIED_FADING, (double)tried - 1), 2);
}

static bool size_own_parts(Observations *observations, Arena *arena, Error *error) {
    const Columns *const columns = &observations->columns;
    const Teams *const teams = &observations->teams;
    const size_t count = columns->log->arm_count;
    observations->own_scales = ARENA_NEW(arena, double, count);
    observations->own_floors = ARENA_NEW(arena, double, count);
    if (!arena_ok(arena, error)) {
        return false;
    }
    for (size_t position = 0; position < teams->arm_count; position++) {
        observations->usual_standing += teams->counts[position] / (double)teams->seat_count *
                                        columns_standing(columns, teams->arms[position]);
    }
    double typical = 0;
    for (uint32_t arm = 0; arm < count; arm++) {
        observations->own_scales[arm] = log(columns_variance(columns, arm, PRIOR_RESIDUAL) + 1e-12);
        typical += observations->own_scales[arm] / (double)count;
    }
    observations->usual_own_scale = OWN_EXCESS * exp(typical);
    for (uint32_t arm = 0; arm < count; arm++) {
        const double distance = teams->arm_count > 0
                                    ? columns_standing(columns, arm) - observations->usual_standing
                                    : 0;
        observations->own_scales[arm] = observations->usual_own_scale *
                                        exp(CARRY_OWN * (observations->own_scales[arm] - typical));
        observations->own_floors[arm] =
            columns_variance(columns, arm, PRIOR_MEAN_ERROR) + BEND * distance * distance;
    }
    return true;
}

static void use_usual_noise_as_unit(Observations *observations) {
    const Blocks *const blocks = &observations->blocks;
    for (size_t position = 0; position < observations->teams.arm_count; position++) {
        observations->precisions[position] =
            observations->usual_noise / observations->precisions[position];
    }
    for (size_t cell = 0; cell < blocks->cell_count; cell++) {
        blocks->blocks[0].covariance[cell] /= observations->usual_noise;
    }
}

bool observations_gather(Observations *observations, const Question *question, Error *error) {
    Arena *const arena = question->arena;
    const Teams *const teams = &observations->teams;
    const Columns *const columns = &observations->columns;
    RowMoments pulled = {0};
    *observations = (Observations){0};
    if (!start_columns(observations, question, &pulled, error) ||
        !teams_gather(&observations->teams, question, pulled.mean == NULL, error) ||
        !cores_split(&observations->cores, question, teams, columns->has_prior, error)) {
        return false;
    }
    const size_t size = columns->width + 1;
    observations->noises = ARENA_NEW(arena, double, teams->arm_count);
    observations->values = ARENA_NEW(arena, double, teams->arm_count);
    observations->precisions = ARENA_NEW(arena, double, teams->arm_count);
    if (columns->has_prior || pulled.mean != NULL) {
        observations->rows = ARENA_NEW(arena, double, (columns->width * teams->arm_count));
    }
    observations->within = ARENA_NEW(arena, double, (size * size));
    if (!arena_ok(arena, error) || !measure_arms(observations, question->sign, arena, error) ||
        (columns->has_prior && !size_own_parts(observations, arena, error))) {
        return false;
    }
    for (size_t position = 0; observations->rows != NULL && position < teams->arm_count;
         position++) {
        columns_row(columns, teams->arms[position], observed_row(observations, position));
    }
    observations->untried_variance = untried_variance(observations);
    const double freedom = observations->within_freedom;
    double *const scatter = &observations->within[size * size - 1];
    if (pulled.mean == NULL) {
        use_usual_noise_as_unit(observations);
        *scatter = (freedom + IMAGINED_REWARDS) * observations->usual_noise;
    } else { /* Most of an arm's scatter may be the rows' doing, so all count as equally noisy. */
        memcpy(observations->precisions, teams->counts, teams->arm_count * sizeof(double));
        *scatter = cross_with_cores(observations, question, &pulled) +
                   IMAGINED_REWARDS / (1 + freedom / FADING_REWARDS);
        use_pulled_rows(observations, &pulled);
    }
    return true;
}
