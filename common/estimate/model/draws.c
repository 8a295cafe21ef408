#include "common/estimate/model/draws.h"

#include "common/base/random.h"
#include "common/base/work.h"
#include "common/estimate/model/constants.h"
#include "common/linalg/linalg.h"
#include "common/linalg/wide.h"

#include <math.h>
#include <pthread.h>
#include <string.h>

enum {
    FINEST_DRAWS = 16384,
    USUAL_DRAWS = 1024,
    LEAST_DRAWS = 256,
    /* Draws times arms, among a few arms and among very many. */
    USUAL_WORK = 1 << 18,
    MOST_WORK = 1 << 22,
    BATCH = 16
};

/* A stream is one standard normal number for each draw. Some belong to all arms, then come those of
 * each arm, then those of θ, those of the unchecked tasks' truths, and last the focus's. */
enum {
    STREAM_STRETCH,
    STREAM_LEVEL,
    SHARED_STREAMS
};

enum {
    STREAM_OWN,
    STREAM_ABOVE,
    STREAM_BELOW,
    STREAM_SLIP,
    STREAM_TASKS,
    STREAMS_PER_ARM
};

/* The middles of equally likely slices of the normal distribution, rising. */
static double quantiles[FINEST_DRAWS];

static void find_quantiles(void) {
    double z = 0;
    for (size_t index = FINEST_DRAWS / 2; index < FINEST_DRAWS; index++) {
        const double chance = ((double)index + 0.5) / FINEST_DRAWS;
        for (int step = 0; step < 8; step++) { /* Newton's method, from the last one */
            z += (chance - erfc(-z * M_SQRT1_2) / 2) * sqrt(2 * M_PI) * exp(z * z / 2);
        }
        quantiles[index] = z;
        quantiles[FINEST_DRAWS - 1 - index] = -z;
    }
}

/* Fresh normal numbers would cost more than all the rest. So a pool is the quantiles, shuffled, and
 * each of its rotations is a stream: a Latin hypercube. It is stored twice over. */
static void fill_pools(const Draws *draws, size_t pools) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_quantiles);
    const size_t count = draws->count;
    const size_t step = FINEST_DRAWS / count;
    for (size_t number = 0; number < pools; number++) {
        double *const pool = draws->normals + 2 * count * number;
        Random random = random_keyed(0, number);
        for (size_t index = 0; index < count; index++) {
            const size_t place = random_below(&random, index + 1);
            pool[index] = pool[place];
            pool[place] =
                (quantiles[index * step + step / 2] + quantiles[index * step + (step - 1) / 2]) / 2;
        }
        memcpy(pool + count, pool, count * sizeof *pool);
    }
}

static const double *stream(const Draws *draws, size_t number) {
    return draws->normals + number / draws->count * 2 * draws->count + number % draws->count;
}

static const double *arm_stream(const Draws *draws, size_t arm, size_t which) {
    return stream(draws, SHARED_STREAMS + arm * STREAMS_PER_ARM + which);
}

/* A covariance may be singular, or by rounding a little less. */
static void take_root(size_t width, const double *covariance, double *root) {
    for (int exponent = -14; exponent <= 0; exponent += 2) {
        memcpy(root, covariance, width * width * sizeof *root);
        for (size_t axis = 0; axis < width; axis++) {
            double *const diagonal = &root[axis * (width + 1)];
            *diagonal = fabs(*diagonal) * (1 + pow(10, exponent)) + 1e-100;
        }
        if (linalg_cholesky(width, root)) {
            return;
        }
    }
    memset(root, 0, width * width * sizeof *root);
}

/* √(ν/χ²) of (20), by Wilson and Hilferty's cube. */
static void draw_stretches(const Draws *draws) {
    const Posterior *const posterior = draws->outcomes->posterior;
    const double each = (double)posterior->likelihood->teams.seat_count /
                        (double)posterior->likelihood->columns.log->arm_count;
    const double freedom = LEAST_FREEDOM + each * FREEDOM_PER_REWARD;
    const double spread = 2 / (9 * freedom);
    const double *const normals = stream(draws, STREAM_STRETCH);
    for (size_t draw = 0; draw < draws->count; draw++) {
        const double root = 1 - spread + normals[draw] * sqrt(spread);
        draws->stretches[draw] = 1 / (root * sqrt(root));
    }
}

/* Shares out the draws among the components, and draws θ. */
static void draw_thetas(Draws *draws) {
    const Posterior *const posterior = draws->outcomes->posterior;
    const Columns *const columns = &posterior->likelihood->columns;
    const size_t width = columns->width;
    double weight = 0;
    for (size_t index = 0; index < posterior->count; index++) {
        weight += posterior->components[index].weight;
        const size_t first = draws->starts[index];
        draws->starts[index + 1] = (size_t)round(weight * (double)draws->count);
        const size_t size = draws->starts[index + 1] - first;
        for (size_t column = 0; column < width; column++) {
            memcpy(draws->owns + column * size,
                   arm_stream(draws, columns->log->arm_count, column) + first,
                   size * sizeof(double));
        }
        take_root(width, posterior->components[index].covariance, draws->root);
        linalg_gemm(AS_IS, AS_IS, width, size, width, 1, draws->root, draws->owns, 0,
                    draws->thetas + first * width);
    }
}

/* A power of two. */
static size_t draw_count(size_t arms, size_t work) {
    size_t count = FINEST_DRAWS;
    while ((count > USUAL_DRAWS && count * arms > USUAL_WORK) ||
           (count > LEAST_DRAWS && count * work > MOST_WORK)) {
        count /= 2;
    }
    return count;
}

static size_t larger(size_t a, size_t b) {
    return a > b ? a : b;
}

void draws_start_focus(const Draws *draws) {
    const Columns *const columns = &draws->outcomes->posterior->likelihood->columns;
    const double *const normals =
        arm_stream(draws, columns->log->arm_count, columns->width + TRUTH_DRAWS);
    const double deviation = sqrt(draws->outcomes->focus.effect_variance);
    for (size_t draw = 0; draw < draws->count; draw++) {
        draws->focus_errors[draw] = deviation * draws->stretches[draw] * normals[draw];
    }
}

WIDE_LOOPS void draws_pull_focus(const Draws *draws, uint32_t arm, const double *means) {
    const double pull = draws->outcomes->focus.arms[arm].pull;
    const double expected = draws->outcomes->means[arm];
    for (size_t draw = 0; pull > 0 && draw < draws->count; draw++) {
        draws->focus_errors[draw] -= pull * (means[draw] - expected);
    }
}

static void pull_focus(void *context, uint32_t arm, double *means) {
    draws_pull_focus(context, arm, means);
}

bool draws_start(Draws *draws, const Outcomes *outcomes, size_t work, Arena *arena, Error *error) {
    const Likelihood *const likelihood = outcomes->posterior->likelihood;
    const size_t arms = likelihood->columns.log->arm_count;
    const size_t width = likelihood->columns.width;
    const size_t widest = larger(width, likelihood->blocks.largest);
    const size_t batch = larger(BATCH, likelihood->blocks.largest);
    const size_t count = draw_count(arms, work);
    const size_t pools =
        (SHARED_STREAMS + arms * STREAMS_PER_ARM + width + TRUTH_DRAWS) / count + 1;
    *draws = (Draws){
        .count = count,
        .outcomes = outcomes,
        .normals = ARENA_NEW(arena, double, 2 * count * pools),
        .stretches = ARENA_NEW(arena, double, count),
        .thetas = ARENA_NEW(arena, double, (width * count)),
        .rows = ARENA_NEW(arena, double, (batch * width)),
        .root = ARENA_NEW(arena, double, (width * width)),
        .owns = ARENA_NEW(arena, double, (widest * count)),
        .parts = ARENA_NEW(arena, double, (batch * count)),
        .values = ARENA_NEW(arena, double, (batch * count)),
        .truths = ARENA_NEW(arena, double, count),
        .focus_errors = ARENA_NEW(arena, double, count),
    };
    if (!arena_ok(arena, error)) {
        return false;
    }
    fill_pools(draws, pools);
    draw_stretches(draws);
    draw_thetas(draws);
    if (outcomes->focus.arms != NULL) {
        draws_start_focus(draws);
        return draws_visit_means(draws, pull_focus, draws, error);
    }
    return true;
}

/* Arms that are drawn together: some of one block, or some that are in none. */
typedef struct {
    const Block *block; /* or NULL */
    bool are_means;     /* the sink takes μ, and not results */
    size_t count;
    uint32_t arms[LARGEST_BLOCK];
} Batch;

static size_t member_in_block(const Likelihood *likelihood, const Block *block, uint32_t arm) {
    return likelihood->blocks.places[likelihood->teams.positions[arm]] - block->first;
}

/* Adds the own parts of a block's arms, which are correlated, to `parts`. */
static void add_linked_parts(const Draws *draws, const Batch *batch, const Component *component,
                             size_t first, size_t size) {
    const Likelihood *const likelihood = draws->outcomes->posterior->likelihood;
    const Blocks *const blocks = &likelihood->blocks;
    const Block *const block = batch->block;
    for (size_t member = 0; member < block->size; member++) {
        const uint32_t arm = likelihood->teams.arms[blocks->members[block->first + member]];
        memcpy(draws->owns + member * size, arm_stream(draws, arm, STREAM_OWN) + first,
               size * sizeof(double));
    }
    linalg_solve_columns(TRANSPOSED, block->size, component->own_factors + block->first_cell, size,
                         draws->owns);
    for (size_t slot = 0; slot < batch->count; slot++) {
        const size_t member = member_in_block(likelihood, block, batch->arms[slot]);
        linalg_axpy(size, sqrt(component->noise), draws->owns + member * size,
                    draws->parts + slot * size);
    }
}

/* Writes the batch's μ, in the draws that belong to one component. */
WIDE_LOOPS static void draw_component(const Draws *draws, const Batch *batch, size_t index) {
    const Posterior *const posterior = draws->outcomes->posterior;
    const Component *const component = &posterior->components[index];
    const size_t width = posterior->likelihood->columns.width;
    const size_t first = draws->starts[index];
    const size_t size = draws->starts[index + 1] - first;
    OwnPart owns[LARGEST_BLOCK];
    for (size_t slot = 0; slot < batch->count; slot++) {
        double *const row = draws->rows + slot * width;
        owns[slot] = posterior_arm(posterior, component, batch->arms[slot], row);
        owns[slot].offset += linalg_dot(width, row, component->mean);
    }
    linalg_gemm(AS_IS, AS_IS, batch->count, size, width, 1, draws->rows,
                draws->thetas + first * width, 0, draws->parts);
    if (batch->block != NULL) {
        add_linked_parts(draws, batch, component, first, size);
    }
    const double *const stretches = draws->stretches + first;
    for (size_t slot = 0; slot < batch->count; slot++) {
        const double centre = owns[slot].offset;
        const double deviation = sqrt(owns[slot].variance);
        const double *const normals = arm_stream(draws, batch->arms[slot], STREAM_OWN) + first;
        const double *const parts = draws->parts + slot * size;
        double *restrict const values = draws->values + slot * draws->count + first;
        for (size_t draw = 0; draw < size; draw++) {
            values[draw] = centre + stretches[draw] * (parts[draw] + deviation * normals[draw]);
        }
    }
}

/* All arms load on the same streams, since one wrong label moves all who answered that task. */
static void draw_truths(const Draws *draws, uint32_t arm) {
    const Question *const question = draws->outcomes->question;
    if (!grading_has_doubt(question->grading)) {
        return;
    }
    const size_t width = draws->outcomes->posterior->likelihood->columns.width;
    double loadings[TRUTH_DRAWS];
    const bool has_loadings =
        grading_loadings(question->grading, arm, question->statistics, loadings);
    memset(draws->truths, 0, draws->count * sizeof *draws->truths);
    for (size_t index = 0; has_loadings && index < TRUTH_DRAWS; index++) {
        linalg_axpy(draws->count, loadings[index],
                    arm_stream(draws, question->log->arm_count, width + index), draws->truths);
    }
}

WIDE_LOOPS void draws_finish(const Draws *draws, uint32_t arm, double *values) {
    const Luck luck = {arm_stream(draws, arm, STREAM_ABOVE), arm_stream(draws, arm, STREAM_BELOW),
                       arm_stream(draws, arm, STREAM_SLIP),  arm_stream(draws, arm, STREAM_TASKS),
                       stream(draws, STREAM_LEVEL),          draws->truths};
    draw_truths(draws, arm);
    if (draws->outcomes->focus.arms != NULL) { /* so no tasks are fixed, and their stream is free */
        focus_draw(draws->outcomes->focus.arms[arm], draws->count, draws->focus_errors, luck.tasks,
                   draws->stretches, values);
    }
    outcomes_draw(draws->outcomes, arm, draws->count, &luck, values);
}

/* Leaves the batch empty. */
static bool draw_batch(const Draws *draws, Batch *batch, DrawSink sink, void *context,
                       Error *error) {
    for (size_t index = 0; batch->count > 0 && index < draws->outcomes->posterior->count; index++) {
        if (draws->starts[index + 1] > draws->starts[index]) {
            draw_component(draws, batch, index);
        }
    }
    for (size_t slot = 0; slot < batch->count; slot++) {
        const uint32_t arm = batch->arms[slot];
        double *const values = draws->values + slot * draws->count;
        if (!batch->are_means) {
            draws_finish(draws, arm, values);
        }
        sink(context, arm, values);
    }
    batch->count = 0;
    return work_is_wanted(error);
}

/* Without `wanted`, it visits every arm's μ. */
bool draws_visit(const Draws *draws, const bool *wanted, DrawSink sink, void *context,
                 Error *error) {
    const Likelihood *const likelihood = draws->outcomes->posterior->likelihood;
    const Blocks *const blocks = &likelihood->blocks;
    Batch batch = {.are_means = wanted == NULL};
    for (size_t index = 0; index < blocks->count; index++) {
        batch.block = &blocks->blocks[index];
        for (size_t member = 0; member < batch.block->size; member++) {
            const uint32_t arm =
                likelihood->teams.arms[blocks->members[batch.block->first + member]];
            batch.arms[batch.count] = arm;
            batch.count += wanted == NULL || wanted[arm];
        }
        if (!draw_batch(draws, &batch, sink, context, error)) {
            return false;
        }
    }
    batch.block = NULL;
    for (uint32_t arm = 0; arm < likelihood->columns.log->arm_count; arm++) {
        const uint32_t position = likelihood->teams.positions[arm];
        if ((wanted == NULL || wanted[arm]) &&
            (position == NO_INDEX || !blocks_has(blocks, position))) {
            batch.arms[batch.count++] = arm;
        }
        if (batch.count == BATCH && !draw_batch(draws, &batch, sink, context, error)) {
            return false;
        }
    }
    return draw_batch(draws, &batch, sink, context, error);
}

bool draws_visit_means(const Draws *draws, DrawSink sink, void *context, Error *error) {
    return draws_visit(draws, NULL, sink, context, error);
}
