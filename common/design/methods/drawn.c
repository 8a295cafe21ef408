/* `random` and `john`: draws from a distribution p, each with its dual A⁺u, where A = Σ p·uuᵀ. The
 * distribution is uniform or G-optimal over the pool, given that the arm is not taken. A task
 * that needs every arm of the pool gives them all the same chance, so there it is uniform. */
#include "common/base/memory.h"
#include "common/base/random.h"
#include "common/design/method.h"
#include "common/design/solvers/g_optimal.h"
#include "common/linalg/linalg.h"

#include <math.h>
#include <string.h>

/* Taken arms have left nothing of a direction when they held this nearly all of it. */
static const double EXHAUSTED = 1e-10;

/* What a design, however small, may spend on being exact. */
static const double SMALL_DESIGN_WORK = 2e7;

enum {
    MAX_REDRAWS = 32,
    /* Finding a span, and solving a design, take about so many products of the rows with a square.
     */
    SPAN_PRODUCTS = 6,
    DESIGN_PRODUCTS = 40
};

typedef struct {
    uint64_t generation; /* of its pool */
    size_t count;
    double *chances;
    double *cumulative;
    size_t rank;
    double *map; /* width x rank, to coordinates in which A is the identity */
} DrawDistribution;

typedef struct {
    DrawDistribution of_active;
    DrawDistribution of_available;
    DrawDistribution of_team;
    size_t width;
    double *dual; /* width + 1, then room for the drawn row's coordinates */
} Drawn;

static void distribution_free(DrawDistribution *distribution) {
    free(distribution->chances);
    free(distribution->cumulative);
    free(distribution->map);
    *distribution = (DrawDistribution){0};
}

static bool fit_to_rows(DrawDistribution *distribution, const Situation *situation,
                        const Pool *pool, Error *error) {
    const bool is_uniform =
        situation->log->settings.schedule != SCHEDULE_JOHN || situation->takes_all;
    const Rows rows = pool_rows(pool, &situation->features);
    RowSpace own = {0};
    const RowSpace *const space =
        pool == situation->active && situation->space != NULL ? situation->space : &own;
    bool spans = false;
    const bool ok =
        (space != &own || row_space_find(&rows, &own, error)) &&
        (is_uniform ||
         g_optimal_solve(&rows, space, distribution->chances, distribution->cumulative, error)) &&
        design_whitening(&rows, space, distribution->chances, distribution->map, &spans, error) &&
        (spans || FAIL(error, ERROR_NUMERICAL, "the kernel's rank is unclear"));
    distribution->rank = space->rank;
    row_space_free(&own);
    return ok;
}

static bool distribution_build(DrawDistribution *distribution, const Situation *situation,
                               const Pool *pool, Error *error) {
    const size_t width = situation->features.width;
    distribution_free(distribution);
    distribution->chances = memory_new(pool->count, sizeof(double), error);
    distribution->cumulative = memory_new(pool->count, sizeof(double), error);
    distribution->map = memory_new(width * width, sizeof(double), error);
    if (distribution->chances == NULL || distribution->cumulative == NULL ||
        distribution->map == NULL) {
        return false;
    }
    distribution->count = pool->count;
    for (size_t position = 0; position < pool->count; position++) {
        distribution->chances[position] = 1 / (double)pool->count;
    }
    if (width > 0 && !fit_to_rows(distribution, situation, pool, error)) {
        return false;
    }
    double sum = 0;
    for (size_t position = 0; position < pool->count; position++) {
        sum += distribution->chances[position];
        distribution->cumulative[position] = sum;
    }
    distribution->generation = pool->generation;
    return true;
}

static const DrawDistribution *distribution_of(Drawn *state, const Situation *situation,
                                               const Pool *pool, Error *error) {
    DrawDistribution *kept = pool == situation->active ? &state->of_active : &state->of_available;
    kept = situation->takes_all ? &state->of_team : kept;
    const bool is_current =
        kept->generation == pool->generation && situation->log->settings.kernel != KERNEL_PER_ROUND;
    return is_current || distribution_build(kept, situation, pool, error) ? kept : NULL;
}

static size_t draw(const DrawDistribution *distribution, const Situation *situation,
                   Random *random) {
    const double *const cumulative = distribution->cumulative;
    const double target = random_uniform(random) * cumulative[distribution->count - 1];
    const size_t favoured = situation->favoured == NO_INDEX
                                ? NO_INDEX
                                : situation->pool->positions[situation->favoured];
    if (favoured != NO_INDEX && distribution->chances[favoured] > 0 &&
        target < cumulative[favoured] + ROUNDING_ALLOWANCE &&
        target > cumulative[favoured] - distribution->chances[favoured] - ROUNDING_ALLOWANCE) {
        return favoured;
    }
    size_t low = 0;
    for (size_t high = distribution->count - 1; low < high;) {
        const size_t middle = (low + high) / 2;
        if (cumulative[middle] > target) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    return low;
}

static double free_chance(const DrawDistribution *distribution, const Situation *situation,
                          size_t position) {
    return situation->is_taken[situation->pool->arms[position]] ? 0
                                                                : distribution->chances[position];
}

/* Redrawing is quick while little is taken; the scan is exact whatever is. NO_INDEX for no arm. */
static uint32_t draw_not_taken(const DrawDistribution *distribution, const Situation *situation) {
    Random random = random_keyed(situation->log->settings.seed, situation->log->round_count + 1);
    for (size_t tries = 0; tries < MAX_REDRAWS; tries++) {
        const size_t position = draw(distribution, situation, &random);
        if (free_chance(distribution, situation, position) > 0) {
            return situation->pool->arms[position];
        }
    }
    double left = 0;
    for (size_t position = 0; position < distribution->count; position++) {
        left += free_chance(distribution, situation, position);
    }
    left *= random_uniform(&random);
    uint32_t arm = NO_INDEX;
    for (size_t position = 0; position < distribution->count && left >= 0; position++) {
        const double chance = free_chance(distribution, situation, position);
        arm = chance > 0 ? situation->pool->arms[position] : arm;
        left -= chance;
    }
    return arm;
}

static double chance_of(const DrawDistribution *distribution, const Situation *situation,
                        uint32_t arm) {
    const uint32_t position = situation->pool->positions[arm];
    return position == NO_INDEX ? 0 : distribution->chances[position];
}

/* y ← (I − TᵀT)⁺y for T of count x rank, through the eigenvectors of the small matrix TTᵀ. */
static bool solve_without(const double *taken, size_t count, size_t rank, double *y, Error *error) {
    double *const vectors = memory_new((count + 3) * count, sizeof *vectors, error);
    if (vectors == NULL) {
        return false;
    }
    double *const values = vectors + count * count;
    double *const along_rows = values + count;
    double *const along_vectors = along_rows + count;
    linalg_gemm(AS_IS, TRANSPOSED, count, count, rank, 1, taken, taken, 0, vectors);
    const bool ok = linalg_eigen(count, vectors, values, error);
    if (ok) {
        linalg_gemv(AS_IS, count, rank, 1, taken, y, 0, along_rows);
        linalg_gemv(AS_IS, count, count, 1, vectors, along_rows, 0, along_vectors);
        for (size_t index = 0; index < count; index++) {
            const double left = 1 - values[index];
            along_vectors[index] = left > EXHAUSTED ? along_vectors[index] / left : 0;
        }
        linalg_gemv(TRANSPOSED, count, count, 1, vectors, along_vectors, 0, along_rows);
        linalg_gemv(TRANSPOSED, count, rank, 1, taken, along_rows, 1, y);
    }
    free(vectors);
    return ok;
}

/* In whitened coordinates, taking arms away leaves A proportional to I − TᵀT, where T has a row
 * √p·z for each. */
static bool discount_taken(const DrawDistribution *distribution, const Situation *situation,
                           double *y, Error *error) {
    const size_t rank = distribution->rank;
    const size_t count = situation->request->taken_count;
    double *const taken = memory_new((count + (count > rank ? rank : 0)) * rank, sizeof *y, error);
    if (taken == NULL) {
        return false;
    }
    for (size_t index = 0; index < count; index++) {
        const uint32_t arm = situation->request->taken[index];
        linalg_gemv(TRANSPOSED, situation->features.width, rank,
                    sqrt(chance_of(distribution, situation, arm)), distribution->map,
                    rows_at(&situation->features, arm), 0, taken + index * rank);
    }
    double *const upper = taken + count * rank;
    const bool ok = count <= rank ? solve_without(taken, count, rank, y, error)
                                  : linalg_qr_append(count, rank, taken, upper, error) &&
                                        solve_without(upper, rank, rank, y, error);
    free(taken);
    return ok;
}

static bool write_dual(Drawn *state, const DrawDistribution *distribution,
                       const Situation *situation, uint32_t arm, Error *error) {
    const RoundRequest *const request = situation->request;
    /* A whole pool is drawn in a random order, so each of its rounds by itself is a plain draw. */
    const bool is_whole_pool =
        situation->takes_all && request->arms_per_task == distribution->count;
    const size_t taken_count = is_whole_pool ? 0 : request->taken_count;
    double left = 1;
    for (size_t index = 0; index < taken_count; index++) {
        left -= chance_of(distribution, situation, request->taken[index]);
    }
    if (state->width == 0) {
        state->dual[0] = round(left * (double)distribution->count);
        return true;
    }
    double *const y = state->dual + state->width + 1;
    linalg_gemv(TRANSPOSED, state->width, distribution->rank, 1, distribution->map,
                rows_at(&situation->features, arm), 0, y);
    if (taken_count > 0 && !discount_taken(distribution, situation, y, error)) {
        return false;
    }
    linalg_gemv(AS_IS, state->width, distribution->rank, left, distribution->map, y, 0,
                state->dual);
    return true;
}

static bool drawn_choose(void *plan, const Situation *situation, Choice *choice, Error *error) {
    Drawn *const state = plan;
    const DrawDistribution *const distribution =
        distribution_of(state, situation, situation->pool, error);
    if (distribution == NULL) {
        return false;
    }
    choice->arm = draw_not_taken(distribution, situation);
    choice->dual = state->dual;
    if (choice->arm == NO_INDEX) {
        return FAIL(error, ERROR_NO_ARM_AVAILABLE,
                    "schedule 'john' draws only the arms of its design, and 'arms_per_task' asks "
                    "for more than it has");
    }
    return situation->request->skips_dual ||
           write_dual(state, distribution, situation, choice->arm, error);
}

static bool drawn_weights(void *plan, const Situation *situation, double *weights, Error *error) {
    const DrawDistribution *const distribution =
        distribution_of(plan, situation, situation->active, error);
    if (distribution != NULL) {
        memcpy(weights, distribution->chances, distribution->count * sizeof *weights);
    }
    return distribution != NULL;
}

static void drawn_free(void *plan) {
    Drawn *const state = plan;
    distribution_free(&state->of_active);
    distribution_free(&state->of_available);
    distribution_free(&state->of_team);
    free(state->dual);
    free(state);
}

static void *drawn_plan(const Situation *situation, const Policy *policy, Error *error) {
    (void)policy;
    Drawn *const state = memory_new(1, sizeof *state, error);
    if (state == NULL) {
        return NULL;
    }
    state->width = situation->features.width;
    state->dual = memory_new(2 * state->width + 1, sizeof *state->dual, error);
    if (state->dual == NULL) {
        drawn_free(state);
        return NULL;
    }
    return state;
}

static size_t drawn_memory(const void *plan) {
    const Drawn *const state = plan;
    const size_t count = state->of_active.count + state->of_available.count + state->of_team.count;
    return (2 * count + 3 * state->width * state->width) * sizeof(double);
}

static MethodWork drawn_work(const void *plan, const Situation *situation, size_t rounds,
                             bool is_restricted) {
    (void)plan, (void)rounds, (void)is_restricted;
    const size_t team = situation->request->arms_per_task;
    const double count = (double)situation->pool->count;
    const double width = (double)situation->features.width;
    const double taken = team == situation->pool->count ? 0 : (double)team / 2;
    const double side = fmin(taken, width);
    const bool solves = situation->log->settings.schedule == SCHEDULE_JOHN;
    const double products = solves ? DESIGN_PRODUCTS : SPAN_PRODUCTS;
    const double per_pool = (solves ? SMALL_DESIGN_WORK : 0) +
                            products * (count + 4 * width) * (BLOCK_WORK * width * width + 10);
    const bool is_per_round = situation->log->settings.kernel == KERNEL_PER_ROUND;
    return (MethodWork){.per_round = (2 + taken) * width * width +
                                     EIGEN_WORK * side * side * (side + 200) +
                                     (is_per_round ? per_pool : 0),
                        .per_pool = is_per_round ? 0 : per_pool};
}

const DesignMethod DRAWN_METHOD = {
    .plan = drawn_plan,
    .free = drawn_free,
    .memory = drawn_memory,
    .choose = drawn_choose,
    .weights = drawn_weights,
    .work = drawn_work,
};
