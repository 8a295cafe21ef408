#include "common/estimate/posterior_solver.h"

#include "common/linalg/linalg.h"

#include <math.h>
#include <string.h>

enum {
    BLOCK_ROWS = 256
};

/* The noise's prior is that of two imagined rewards as scattered as the real ones. They fade as
 * real ones come, so that rewards with very little noise are in time believed. */
static const double IMAGINED_REWARDS = 2;
static const double FADING_REWARDS = 20;
/* Relative to the diagonal. It outweighs rounding where kernel columns depend on each other. */
static const double JITTER = 1e-13;

bool solver_start(Solver *solver, const Observations *observations, Arena *arena, Error *error) {
    const size_t width = observations->columns.width;
    const double rewards = (double)observations->reward_count;
    const double arms_freedom = fmax((double)observations->count - 1, 0);
    *solver = (Solver){
        .observations = observations,
        .hypotheses = hypotheses_for(observations),
        .width = width,
        .freedom = observations->within_freedom + arms_freedom + IMAGINED_REWARDS,
        .imagined_scatter = IMAGINED_REWARDS / (1 + rewards / FADING_REWARDS),
        .gram = ARENA_NEW(arena, double, (width + 1) * (width + 1)),
        .deviations = ARENA_NEW(arena, double, width),
        .lower = ARENA_NEW(arena, double, (width * width)),
        .solved = ARENA_NEW(arena, double, 2 * width),
        .mean = ARENA_NEW(arena, double, width),
        .covariance = ARENA_NEW(arena, double, (width * width)),
        .block = ARENA_NEW(arena, double, (width + 1) * BLOCK_ROWS),
    };
    return arena_ok(arena, error);
}

void solver_weigh_arms(Solver *solver, const Shape *shape) {
    const Observations *const observations = solver->observations;
    const size_t size = solver->width + 1;
    memcpy(solver->gram, observations->within, size * size * sizeof(double));
    solver->arms_log_determinant = 0;
    size_t filled = 0;
    for (size_t position = 0; position < observations->count; position++) {
        const double variance =
            own_variance(&observations->columns, shape, observations->arms[position]) +
            1 / observations->precisions[position];
        solver->arms_log_determinant += log(variance);
        const double factor = 1 / sqrt(variance);
        const double *const row = observed_row(observations, position);
        for (size_t column = 0; column < size; column++) {
            solver->block[filled * size + column] = factor * row[column];
        }
        if (++filled == BLOCK_ROWS || position + 1 == observations->count) {
            linalg_syrk(filled, size, 1, solver->block, 1, solver->gram);
            filled = 0;
        }
    }
}

static bool factorise(Solver *solver, const Shape *shape) {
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

double solver_evidence(Solver *solver, const Shape *shape) {
    const size_t width = solver->width;
    if (!factorise(solver, shape)) {
        return -INFINITY;
    }
    linalg_solve_lower(AS_IS, width, solver->lower, 2, solver->solved);
    const double *const pull = solver->solved;
    const double *const function = solver->solved + width;
    const double left = solver->gram[(width + 1) * (width + 1) - 1] - linalg_dot(width, pull, pull);
    solver->noise = (fmax(left, 0) + solver->imagined_scatter) / solver->freedom;
    solver->free = (Normal){linalg_dot(width, function, pull),
                            solver->noise * linalg_dot(width, function, function)};
    solver->pinned = solver->free;
    const double evidence =
        hypotheses_weigh(&solver->hypotheses, shape, solver->noise, &solver->pinned) -
        0.5 * (solver->arms_log_determinant + linalg_cholesky_log_det(width, solver->lower) +
               solver->freedom * log(solver->noise));
    return isfinite(evidence) ? evidence : -INFINITY;
}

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
