#include "common/estimate/model/marginals.h"

#include "common/estimate/model/constants.h"
#include "common/estimate/summary/distributions.h"
#include "common/linalg/linalg.h"

#include <math.h>

enum {
    BLOCK_ROWS = 128,
    MAX_STEPS = 60
};

static size_t block_size(size_t count, size_t first) {
    return count - first < BLOCK_ROWS ? count - first : BLOCK_ROWS;
}

/* How much of what the columns leave unexplained in an observed arm's mean is believed. */
static double reliability_of(const Observations *observations, size_t position, double own) {
    const double signal = own * observations->precisions[position];
    return signal / (1 + signal);
}

OwnPart posterior_arm(const Posterior *posterior, const Component *component, uint32_t arm,
                      double *row) {
    const Observations *const observations = posterior->observations;
    const Columns *const columns = &observations->columns;
    const double own = own_variance(observations, &component->shape, arm);
    const uint32_t position = observations->teams.positions[arm];
    columns_row(columns, arm, row);
    if (position == NO_INDEX) {
        return (OwnPart){0, component->noise * own + observations->untried_variance};
    }
    if (blocks_has(&observations->blocks, position)) {
        const size_t place = observations->blocks.places[position];
        const Block *const block =
            &observations->blocks.blocks[observations->blocks.owners[position]];
        const double *const explained = component->explained + place * (columns->width + 1);
        const size_t cell = block->first_cell + (place - block->first) * (block->size + 1);
        linalg_axpy(columns->width, -1, explained, row);
        return (OwnPart){explained[columns->width],
                         component->noise * fmax(component->own_covariance[cell], 0)};
    }
    const double reliability = reliability_of(observations, position, own);
    if (observations->rows == NULL) { /* it was seen with this very row */
        for (size_t column = 0; column < columns->width; column++) {
            row[column] *= 1 - reliability;
        }
    } else {
        linalg_axpy(columns->width, -reliability, observed_row(observations, position), row);
    }
    return (OwnPart){reliability * observations->values[position],
                     component->noise * reliability / observations->precisions[position]};
}

/* The mean of an observed arm's own part. `row` is the one that it was seen with. */
static double own_part(const Posterior *posterior, size_t position, const double *row) {
    const Observations *const observations = posterior->observations;
    const Columns *const columns = &observations->columns;
    double sum = 0;
    for (size_t index = 0; index < posterior->count; index++) {
        const Component *const component = &posterior->components[index];
        const double own =
            own_variance(observations, &component->shape, observations->teams.arms[position]);
        if (blocks_has(&observations->blocks, position)) {
            const double *const explained =
                component->explained + observations->blocks.places[position] * (columns->width + 1);
            sum += component->weight * (explained[columns->width] -
                                        linalg_dot(columns->width, explained, component->mean));
        } else if (own > 0) {
            const double surprise =
                observations->values[position] - linalg_dot(columns->width, row, component->mean);
            sum += component->weight * reliability_of(observations, position, own) * surprise;
        }
    }
    return sum;
}

static void average_theta(const Posterior *posterior, double *theta) {
    for (size_t index = 0; index < posterior->count; index++) {
        const Component *const component = &posterior->components[index];
        linalg_axpy(posterior->observations->columns.width, component->weight, component->mean,
                    theta);
    }
}

bool posterior_means(const Posterior *posterior, double *means, Arena *arena, Error *error) {
    const Observations *const observations = posterior->observations;
    const Columns *const columns = &observations->columns;
    const size_t width = columns->width;
    double *const theta = ARENA_NEW(arena, double, width);
    double *const row = ARENA_NEW(arena, double, width + 1);
    if (!arena_ok(arena, error)) {
        return false;
    }
    average_theta(posterior, theta);
    const bool has_pulled_rows = log_row_width(columns->log) > 0;
    for (uint32_t arm = 0; arm < columns->log->arm_count; arm++) {
        const uint32_t position = observations->teams.positions[arm];
        columns_row(columns, arm, row);
        means[arm] = linalg_dot(width, row, theta);
        if (position != NO_INDEX) {
            if (has_pulled_rows) {
                observations_copy(observations, position, row);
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

/* Writes each arm's distribution within one component, `stride` apart. */
static void describe_block(const Posterior *posterior, const Component *component,
                           const uint32_t *arms, size_t size, double *rows, Normal *parts,
                           size_t stride) {
    const size_t width = posterior->observations->columns.width;
    double variances[BLOCK_ROWS];
    for (size_t place = 0; place < size; place++) {
        double *const row = rows + place * width;
        const OwnPart own = posterior_arm(posterior, component, arms[place], row);
        parts[place * stride].mean = linalg_dot(width, row, component->mean) + own.offset;
        variances[place] = own.variance + posterior->observations->blocks.level_variance;
    }
    add_quadratic_forms(size, width, rows, component->covariance, rows + width * BLOCK_ROWS,
                        variances);
    for (size_t place = 0; place < size; place++) {
        parts[place * stride].variance = variances[place];
    }
}

/* (21): where the mixture has 5% beyond, on the side that `sign` gives. It lies between the
 * components' own such points. Newton's method, and bisection where that would leave them. */
static double mixture_bound(const Posterior *posterior, const Normal *parts, double reach,
                            double sign) {
    double deviations[MAX_COMPONENTS];
    double low = INFINITY;
    double high = -INFINITY;
    double bound = 0;
    for (size_t index = 0; index < posterior->count; index++) {
        deviations[index] = sqrt(parts[index].variance + 1e-300) * reach / NORMAL_90;
        const double own = sign * parts[index].mean + NORMAL_90 * deviations[index];
        low = fmin(low, own);
        high = fmax(high, own);
        bound += posterior->components[index].weight * own;
    }
    for (int step = 0; step < MAX_STEPS && low < high; step++) {
        double excess = -INTERVAL_TAIL;
        double density = 0;
        for (size_t index = 0; index < posterior->count; index++) {
            const double weight = posterior->components[index].weight;
            const double z = (bound - sign * parts[index].mean) / deviations[index];
            excess += weight * 0.5 * erfc(z * M_SQRT1_2);
            density += weight * exp(-0.5 * z * z) / (deviations[index] * sqrt(2 * M_PI));
        }
        *(excess > 0 ? &low : &high) = bound;
        const double next = bound + excess / density;
        const bool is_bracketed = next >= low && next <= high;
        bound = is_bracketed ? next : (low + high) / 2;
        if (is_bracketed && fabs(excess) < 1e-4) {
            break;
        }
    }
    return sign * bound;
}

bool posterior_intervals(const Posterior *posterior, const uint32_t *arms, size_t count,
                         Interval *intervals, Arena *arena, Error *error) {
    const size_t width = posterior->observations->columns.width;
    double *const rows = ARENA_NEW(arena, double, 2 * width * BLOCK_ROWS);
    Normal *const parts = ARENA_NEW(arena, Normal, (BLOCK_ROWS * posterior->count));
    if (!arena_ok(arena, error)) {
        return false;
    }
    const double reach = student_90(posterior->freedom);
    for (size_t first = 0; first < count; first += BLOCK_ROWS) {
        const size_t size = block_size(count, first);
        for (size_t index = 0; index < posterior->count; index++) {
            describe_block(posterior, &posterior->components[index], arms + first, size, rows,
                           parts + index, posterior->count);
        }
        for (size_t place = 0; place < size; place++) {
            const Normal *const of_arm = parts + place * posterior->count;
            intervals[first + place] = (Interval){mixture_bound(posterior, of_arm, reach, -1),
                                                  mixture_bound(posterior, of_arm, reach, 1)};
        }
    }
    return true;
}

/* One component with the mixture's covariance, and own parts as large as are at all likely. */
static Component pool_components(const Posterior *posterior, double *theta, double *step,
                                 double *covariance) {
    const size_t width = posterior->observations->columns.width;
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
        pooled.shape.own += OWN_VARIANCE_MARGIN * component->weight * component->shape.own;
        if (component->weight > heaviest) {
            heaviest = component->weight;
            pooled.shape.trusts_prior = component->shape.trusts_prior;
        }
    }
    return pooled;
}

bool posterior_rough_variances(const Posterior *posterior, uint32_t rival, double *variances,
                               Arena *arena, Error *error) {
    const Columns *const columns = &posterior->observations->columns;
    const size_t width = columns->width;
    const size_t count = columns->log->arm_count;
    double *const theta = ARENA_NEW(arena, double, width);
    double *const rival_row = ARENA_NEW(arena, double, width);
    double *const covariance = ARENA_NEW(arena, double, (width * width));
    double *const rows = ARENA_NEW(arena, double, 2 * width * BLOCK_ROWS);
    if (!arena_ok(arena, error)) {
        return false;
    }
    Component pooled = pool_components(posterior, theta, rival_row, covariance);
    if (!component_link(&pooled, posterior->observations, arena, error)) {
        return false;
    }
    const double of_rival = posterior_arm(posterior, &pooled, rival, rival_row).variance;
    for (size_t first = 0; first < count; first += BLOCK_ROWS) {
        const size_t size = block_size(count, first);
        for (size_t arm = first; arm < first + size; arm++) {
            double *const row = rows + (arm - first) * width;
            variances[arm] =
                of_rival + posterior_arm(posterior, &pooled, (uint32_t)arm, row).variance;
            linalg_axpy(width, -1, rival_row, row);
        }
        add_quadratic_forms(size, width, rows, covariance, rows + width * BLOCK_ROWS,
                            variances + first);
    }
    return true;
}
