#include "common/estimate/model/solver.h"

#include "common/estimate/model/constants.h"
#include "common/linalg/linalg.h"

#include <math.h>
#include <string.h>

enum {
    PREFETCH_DISTANCE = 8,
    BLOCK_ROWS = 256,
    BAND_BLOCK_ROWS = 128,
    BANDS_PER_DOUBLING = 8,
    BAND_KEYS = 64 * BANDS_PER_DOUBLING
};

/* Relative to the diagonal. It outweighs rounding where kernel columns depend on each other. */
static const double JITTER = 1e-13;

/* Of a sum of squares, what a subtraction may leave by rounding alone. */
static const double LEAST_LEFT = 1e-15;

static size_t band_key(double precision) {
    int exponent = 0;
    const double fraction = frexp(precision, &exponent);
    const double key = (exponent + 31 + 2 * fraction) * BANDS_PER_DOUBLING;
    return key < 0 ? 0 : (key < BAND_KEYS ? (size_t)key : BAND_KEYS - 1);
}

/* A band's rows on their way into its Gram matrix. */
typedef struct {
    Band band;
    double *block;
    size_t filled;
} BandSum;

static void flush_band(BandSum *sum, size_t size) {
    linalg_syrk(sum->filled, size, 1, sum->block, 1, sum->band.gram);
    sum->filled = 0;
}

/* One pass in the kernel's own order, which memory serves fastest. */
static void sum_bands(Solver *solver, const uint16_t *keys, BandSum *sums) {
    const Likelihood *const likelihood = solver->likelihood;
    const size_t size = solver->width + 1;
    for (size_t position = 0; position < likelihood->teams.arm_count; position++) {
        const size_t ahead = position + PREFETCH_DISTANCE;
        if (ahead < likelihood->teams.arm_count) {
            columns_prefetch(&likelihood->columns, likelihood->teams.arms[ahead]);
        }
        if (blocks_has(&likelihood->blocks, position)) {
            continue;
        }
        BandSum *const sum = &sums[keys[position]];
        likelihood_copy(likelihood, position, sum->block + sum->filled * size);
        sum->band.variance += 1 / likelihood->precisions[position];
        if (++sum->filled == BAND_BLOCK_ROWS) {
            flush_band(sum, size);
        }
    }
    for (BandSum *sum = sums; sum < sums + BAND_KEYS; sum++) {
        if (sum->band.arms > 0) {
            flush_band(sum, size);
            sum->band.variance /= (double)sum->band.arms;
            solver->bands[solver->band_count++] = sum->band;
        }
    }
}

static bool form_bands(Solver *solver, Arena *arena, Error *error) {
    const Likelihood *const likelihood = solver->likelihood;
    const size_t size = solver->width + 1;
    uint16_t *const keys = ARENA_NEW(arena, uint16_t, likelihood->teams.arm_count);
    BandSum *const sums = ARENA_NEW(arena, BandSum, BAND_KEYS);
    if (!arena_ok(arena, error)) {
        return false;
    }
    size_t count = 0;
    for (size_t position = 0; position < likelihood->teams.arm_count; position++) {
        keys[position] = (uint16_t)band_key(likelihood->precisions[position]);
        count +=
            !blocks_has(&likelihood->blocks, position) && sums[keys[position]].band.arms++ == 0;
    }
    if (count * size > likelihood->teams.arm_count) {
        return true; /* The bands would be larger than the rows. */
    }
    solver->bands = ARENA_NEW(arena, Band, count);
    for (BandSum *sum = sums; sum < sums + BAND_KEYS; sum++) {
        if (sum->band.arms > 0) {
            const size_t rows = sum->band.arms < BAND_BLOCK_ROWS ? sum->band.arms : BAND_BLOCK_ROWS;
            sum->band.gram = ARENA_NEW(arena, double, (size + rows) * size);
            sum->block = sum->band.gram == NULL ? NULL : sum->band.gram + size * size;
        }
    }
    if (!arena_ok(arena, error)) {
        return false;
    }
    sum_bands(solver, keys, sums);
    return true;
}

bool solver_start(Solver *solver, const Likelihood *likelihood, Arena *arena, Error *error) {
    const size_t width = likelihood->columns.width;
    const size_t largest = likelihood->blocks.largest;
    const double arms_freedom = fmax((double)likelihood->teams.arm_count - 1, 0);
    *solver = (Solver){
        .likelihood = likelihood,
        .hypotheses = hypotheses_for(likelihood),
        .width = width,
        .freedom = likelihood->within_freedom + arms_freedom + IMAGINED_REWARDS,
        .gram = ARENA_NEW(arena, double, (width + 1) * (width + 1)),
        .deviations = ARENA_NEW(arena, double, width),
        .lower = ARENA_NEW(arena, double, (width * width)),
        .solved = ARENA_NEW(arena, double, 2 * width),
        .mean = ARENA_NEW(arena, double, width),
        .covariance = ARENA_NEW(arena, double, (width * width)),
        .pending =
            ARENA_NEW(arena, double, (width + 1) * (largest > BLOCK_ROWS ? largest : BLOCK_ROWS)),
        .linked = ARENA_NEW(arena, double, (largest * largest)),
    };
    const bool wants_bands =
        !likelihood->columns.has_prior && likelihood->teams.arm_count > BLOCK_ROWS;
    return arena_ok(arena, error) && (!wants_bands || form_bands(solver, arena, error));
}

static void weigh_one_by_one(Solver *solver, const Shape *shape) {
    const Likelihood *const likelihood = solver->likelihood;
    const size_t size = solver->width + 1;
    size_t filled = 0;
    for (size_t position = 0; position < likelihood->teams.arm_count; position++) {
        if (blocks_has(&likelihood->blocks, position)) {
            continue;
        }
        const double variance = own_variance(likelihood, shape, likelihood->teams.arms[position]) +
                                1 / likelihood->precisions[position];
        solver->arms_log_determinant += log(variance);
        const double inverse_deviation = 1 / sqrt(variance);
        double *const row = solver->pending + filled * size;
        likelihood_copy(likelihood, position, row);
        for (size_t column = 0; column < size; column++) {
            row[column] *= inverse_deviation;
        }
        if (++filled == BLOCK_ROWS) {
            linalg_syrk(filled, size, 1, solver->pending, 1, solver->gram);
            filled = 0;
        }
    }
    linalg_syrk(filled, size, 1, solver->pending, 1, solver->gram);
}

static void weigh_block(Solver *solver, const Shape *shape, const Block *block) {
    const Likelihood *const likelihood = solver->likelihood;
    const size_t size = solver->width + 1;
    double *const lower = solver->linked; /* of S + D */
    memcpy(lower, block->covariance, block->size * block->size * sizeof *lower);
    for (size_t index = 0; index < block->size; index++) {
        const uint32_t position = likelihood->blocks.members[block->first + index];
        lower[index * (block->size + 1)] +=
            own_variance(likelihood, shape, likelihood->teams.arms[position]);
        likelihood_copy(likelihood, position, solver->pending + index * size);
    }
    if (!linalg_cholesky(block->size, lower)) {
        solver->arms_log_determinant = INFINITY;
        return;
    }
    solver->arms_log_determinant += linalg_cholesky_log_det(block->size, lower);
    linalg_solve_columns(AS_IS, block->size, lower, size, solver->pending);
    linalg_syrk(block->size, size, 1, solver->pending, 1, solver->gram);
}

void solver_weigh_arms(Solver *solver, const Shape *shape) {
    const size_t cells = (solver->width + 1) * (solver->width + 1);
    memcpy(solver->gram, solver->likelihood->within, cells * sizeof(double));
    solver->arms_log_determinant = 0;
    if (solver->band_count == 0) {
        weigh_one_by_one(solver, shape);
    }
    for (size_t index = 0; index < solver->likelihood->blocks.count; index++) {
        weigh_block(solver, shape, &solver->likelihood->blocks.blocks[index]);
    }
    for (size_t index = 0; index < solver->band_count; index++) {
        const Band *const band = &solver->bands[index];
        solver->arms_log_determinant += (double)band->arms * log(shape->own + band->variance);
        linalg_axpy(cells, 1 / (shape->own + band->variance), band->gram, solver->gram);
    }
}

static bool decompose(Solver *solver, const Shape *shape) {
    const size_t width = solver->width;
    double *const deviations = solver->deviations;
    hypotheses_variances(&solver->hypotheses, shape, deviations);
    hypotheses_function(&solver->hypotheses, shape, solver->solved + width);
    for (size_t i = 0; i < width; i++) {
        deviations[i] = sqrt(deviations[i]);
    }
    for (size_t i = 0; i < width; i++) {
        const double *const gram = solver->gram + i * (width + 1);
        double *const row = solver->lower + i * width;
        for (size_t j = 0; j < width; j++) {
            row[j] = gram[j] * deviations[i] * deviations[j];
        }
        row[i] += 1 + JITTER * row[i];
        solver->solved[i] = gram[width] * deviations[i];
        solver->solved[width + i] *= deviations[i];
    }
    return linalg_cholesky(width, solver->lower);
}

double solver_log_weight(Solver *solver, const Shape *shape) {
    const size_t width = solver->width;
    if (!decompose(solver, shape)) {
        return -INFINITY;
    }
    linalg_solve_lower(AS_IS, width, solver->lower, 2, solver->solved);
    const double *const projection = solver->solved;
    const double *const function = solver->solved + width;
    const double total = solver->gram[(width + 1) * (width + 1) - 1];
    const double left = total - linalg_dot(width, projection, projection);
    solver->noise = fmax(left, LEAST_LEFT * total) / solver->freedom;
    solver->free = (Normal){linalg_dot(width, function, projection),
                            solver->noise * linalg_dot(width, function, function)};
    solver->pinned = solver->free;
    const double log_marginal_likelihood = /* (13) */
        -0.5 * (solver->arms_log_determinant + linalg_cholesky_log_det(width, solver->lower) +
                solver->freedom * log(solver->noise));
    const double log_weight =
        log_marginal_likelihood + hypotheses_weigh(&solver->hypotheses, shape, solver->noise,
                                                   &solver->pinned, &solver->same_units);
    return isfinite(log_weight) ? log_weight : -INFINITY;
}

/* (14), for θ. */
void solver_moments(Solver *solver) {
    const size_t width = solver->width;
    const double *const deviations = solver->deviations;
    double *const response = solver->solved + width; /* of θ to a change in the function */
    linalg_solve_lower(TRANSPOSED, width, solver->lower, 2, solver->solved);
    linalg_cholesky_inverse(width, solver->lower);
    for (size_t i = 0; i < width; i++) {
        response[i] *= deviations[i] * solver->noise / solver->free.variance;
        solver->mean[i] = solver->solved[i] * deviations[i] +
                          response[i] * (solver->pinned.mean - solver->free.mean);
        for (size_t j = 0; j < width; j++) {
            solver->covariance[i * width + j] =
                solver->noise * solver->lower[i * width + j] * deviations[i] * deviations[j];
        }
    }
    linalg_ger(width, width, solver->pinned.variance - solver->free.variance, response, response,
               solver->covariance);
}
