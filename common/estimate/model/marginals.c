#include "common/estimate/model/marginals.h"

#include "common/base/work.h"
#include "common/estimate/model/constants.h"
#include "common/linalg/linalg.h"

#include <math.h>

enum {
    BLOCK_ROWS = 128
};

static size_t block_size(size_t count, size_t first) {
    return count - first < BLOCK_ROWS ? count - first : BLOCK_ROWS;
}

/* How much of what the columns leave unexplained in a tried arm's mean is believed. */
static double reliability_of(const Likelihood *likelihood, size_t position, double own) {
    const double signal = own * likelihood->precisions[position];
    return signal / (1 + signal);
}

OwnPart posterior_arm(const Posterior *posterior, const Component *component, uint32_t arm,
                      double *row) {
    const Likelihood *const likelihood = posterior->likelihood;
    const Columns *const columns = &likelihood->columns;
    const double own = own_variance(likelihood, &component->shape, arm);
    const uint32_t position = likelihood->teams.positions[arm];
    columns_row(columns, arm, row);
    if (position == NO_INDEX) {
        return (OwnPart){0, component->noise * own + likelihood->untried_variance};
    }
    if (blocks_has(&likelihood->blocks, position)) {
        const size_t place = likelihood->blocks.places[position];
        const double *const explained = component->explained + place * (columns->width + 1);
        linalg_axpy(columns->width, -1, explained, row);
        return (OwnPart){explained[columns->width], 0};
    }
    const double reliability = reliability_of(likelihood, position, own);
    if (likelihood->rows == NULL) { /* it was seen with this very row */
        for (size_t column = 0; column < columns->width; column++) {
            row[column] *= 1 - reliability;
        }
    } else {
        linalg_axpy(columns->width, -reliability, seen_row(likelihood, position), row);
    }
    return (OwnPart){reliability * likelihood->values[position],
                     component->noise * reliability / likelihood->precisions[position]};
}

/* The mean of a tried arm's own part. `row` is the one that it was seen with. */
static double own_part(const Posterior *posterior, size_t position, const double *row) {
    const Likelihood *const likelihood = posterior->likelihood;
    const Columns *const columns = &likelihood->columns;
    double sum = 0;
    for (size_t index = 0; index < posterior->count; index++) {
        const Component *const component = &posterior->components[index];
        const double own =
            own_variance(likelihood, &component->shape, likelihood->teams.arms[position]);
        if (blocks_has(&likelihood->blocks, position)) {
            const double *const explained =
                component->explained + likelihood->blocks.places[position] * (columns->width + 1);
            sum += component->weight * (explained[columns->width] -
                                        linalg_dot(columns->width, explained, component->mean));
        } else {
            const double surprise =
                likelihood->values[position] - linalg_dot(columns->width, row, component->mean);
            sum += component->weight * reliability_of(likelihood, position, own) * surprise;
        }
    }
    return sum;
}

static void average_theta(const Posterior *posterior, double *theta) {
    for (size_t index = 0; index < posterior->count; index++) {
        const Component *const component = &posterior->components[index];
        linalg_axpy(posterior->likelihood->columns.width, component->weight, component->mean,
                    theta);
    }
}

bool posterior_means(const Posterior *posterior, double *means, Arena *arena, Error *error) {
    const Likelihood *const likelihood = posterior->likelihood;
    const Columns *const columns = &likelihood->columns;
    const size_t width = columns->width;
    double *const theta = ARENA_NEW(arena, double, width);
    double *const row = ARENA_NEW(arena, double, width + 1);
    if (!arena_ok(arena, error)) {
        return false;
    }
    average_theta(posterior, theta);
    const bool has_pulled_rows = log_row_width(columns->log) > 0;
    for (uint32_t arm = 0; arm < columns->log->arm_count; arm++) {
        const uint32_t position = likelihood->teams.positions[arm];
        columns_row(columns, arm, row);
        means[arm] = linalg_dot(width, row, theta);
        if (position != NO_INDEX) {
            if (has_pulled_rows) {
                likelihood_copy(likelihood, position, row);
            }
            means[arm] += own_part(posterior, position, row);
        }
    }
    return true;
}

/* Adds rowᵀ·covariance·row for each row. `products` is as large as `rows`. */
static void add_quadratic_forms(size_t size, size_t width, const double *rows,
                                const double *covariance, double *products, double *sums) {
    linalg_gemm(AS_IS, AS_IS, size, width, width, 1, rows, covariance, 0, products);
    for (size_t row = 0; row < size; row++) {
        sums[row] += fmax(linalg_dot(width, rows + row * width, products + row * width), 0);
    }
}

/* One component with the mixture's covariance. */
static Component pool_components(const Posterior *posterior, double *theta, double *step,
                                 double *covariance) {
    const size_t width = posterior->likelihood->columns.width;
    average_theta(posterior, theta);
    Component pooled = {.mean = theta, .covariance = covariance};
    double heaviest = 0;
    for (size_t index = 0; index < posterior->count; index++) {
        const Component *const component = &posterior->components[index];
        for (size_t column = 0; column < width; column++) {
            step[column] = component->mean[column] - theta[column];
        }
        linalg_axpy(width * width, component->weight, component->covariance, covariance);
        linalg_ger(width, width, component->weight, step, step, covariance);
        pooled.noise += component->weight * component->noise;
        pooled.shape.own += component->weight * component->shape.own;
        if (component->weight > heaviest) {
            heaviest = component->weight;
            pooled.shape.trusts_prior = component->shape.trusts_prior;
        }
    }
    return pooled;
}

/* Spoils the component's factors. */
static void add_linked_variances(const Likelihood *likelihood, const Component *component,
                                 double *variances) {
    const Blocks *const blocks = &likelihood->blocks;
    for (size_t index = 0; index < blocks->count; index++) {
        const Block *const block = &blocks->blocks[index];
        double *const cells = component->own_factors + block->first_cell;
        linalg_cholesky_inverse(block->size, cells);
        for (size_t member = 0; member < block->size; member++) {
            variances[likelihood->teams.arms[blocks->members[block->first + member]]] +=
                component->noise * cells[member * (block->size + 1)];
        }
    }
}

bool posterior_variances(const Posterior *posterior, double *variances, Arena *arena,
                         Error *error) {
    const Columns *const columns = &posterior->likelihood->columns;
    const size_t width = columns->width;
    const size_t count = columns->log->arm_count;
    double *const theta = ARENA_NEW(arena, double, width);
    double *const covariance = ARENA_NEW(arena, double, (width * width));
    double *const rows = ARENA_NEW(arena, double, 2 * width * BLOCK_ROWS);
    if (!arena_ok(arena, error)) {
        return false;
    }
    Component pooled = pool_components(posterior, theta, rows, covariance);
    if (!component_link(&pooled, posterior->likelihood, arena, error)) {
        return false;
    }
    for (size_t first = 0; first < count; first += BLOCK_ROWS) {
        const size_t size = block_size(count, first);
        for (size_t arm = first; arm < first + size; arm++) {
            variances[arm] =
                posterior_arm(posterior, &pooled, (uint32_t)arm, rows + (arm - first) * width)
                    .variance;
        }
        add_quadratic_forms(size, width, rows, covariance, rows + width * BLOCK_ROWS,
                            variances + first);
        if (!work_is_wanted(error)) {
            return false;
        }
    }
    add_linked_variances(posterior->likelihood, &pooled, variances);
    return true;
}

double posterior_novelty(const Posterior *posterior, size_t side, double standing) {
    const Moments *const all = &posterior->likelihood->standings;
    const Moments *const tried = &posterior->likelihood->tried_standings;
    const double beyond = side == SIDE_ABOVE ? standing - tried->highest : tried->lowest - standing;
    return beyond > 0 ? posterior->other_units * beyond / (all->highest - all->lowest) * beyond /
                            (beyond + tried->highest - tried->lowest)
                      : 0;
}
