/* `optimal` on fixed features: the arm of most leverage, which balances the pulls better than
 * rounding weights does. What changes is where it looks. At first that is a long list of the arms
 * that the G-optimal design nearly uses; later only those it uses, so a round costs the same
 * however many arms there are. Where even that is dear it follows the weights instead. The design
 * assumes that every arm can be had, so with `available` it looks at all that can. */
#include "common/base/memory.h"
#include "common/design/constants.h"
#include "common/design/method.h"
#include "common/design/methods/leverage.h"
#include "common/design/methods/sainte_lague.h"
#include "common/design/offer.h"
#include "common/design/solvers/fedorov_wynn.h"
#include "common/design/solvers/g_optimal.h"
#include "common/design/solvers/working_set.h"

#include <math.h>

enum {
    LONG_LIST_CELLS = 500000
};

/* So that the most rounds that one request may ask for are within the limit on work. */
static const double MOST_SUPPORT_WORK = 0.6 * LIMIT_REQUEST_WORK / LIMIT_ROUNDS_PER_REQUEST;

typedef struct {
    Arena arena;
    double *weights; /* one an arm of the log */
    /* One for each arm that was planned for. */
    double *planned_weights;
    bool *is_listed;
    FedorovWynn mending; /* only where arms may be dropped */

    Apportionment apportionment;
    size_t listed_count;
    size_t support_count;
    Leverage *of_long_list;
    Leverage *of_support; /* NULL where it is too large */
    Leverage *of_available;
    uint64_t available_generation;
    OfferTable offers;
} Optimal;

static void forget_pulls(Optimal *state) {
    sainte_lague_free(&state->apportionment);
    leverage_free(state->of_long_list);
    leverage_free(state->of_support);
    leverage_free(state->of_available);
    state->of_long_list = state->of_support = state->of_available = NULL;
}

static void optimal_free(void *plan) {
    Optimal *const state = plan;
    forget_pulls(state);
    arena_free(&state->arena);
    free(state->offers.leverages);
    free(state);
}

/* `arms` has the long list on entry, and is overwritten. */
static bool track(Optimal *state, uint32_t *arms, size_t count, const Situation *situation,
                  Error *error) {
    const size_t rank = situation->space->rank;
    state->of_long_list = leverage_new(arms, count, rank, error);
    if (state->of_long_list == NULL) {
        return false;
    }
    size_t support = 0;
    for (size_t index = 0; index < count; index++) {
        if (state->weights[arms[index]] > 0) {
            arms[support++] = arms[index];
        }
    }
    state->listed_count = count;
    state->support_count = support;
    if (leverage_work(support, rank, situation->features.width).per_round > MOST_SUPPORT_WORK) {
        return true;
    }
    state->of_support = leverage_new(arms, support, rank, error);
    return state->of_support != NULL;
}

static bool adopt_weights(Optimal *state, const Situation *situation, Error *error) {
    const Pool *const planned = situation->active;
    uint32_t *const arms = memory_new(planned->count, sizeof *arms, error);
    size_t count = 0;
    for (size_t position = 0; arms != NULL && position < planned->count; position++) {
        state->weights[planned->arms[position]] = state->planned_weights[position];
        if (state->is_listed[position] || state->planned_weights[position] > 0) {
            arms[count++] = planned->arms[position];
        }
    }
    forget_pulls(state);
    const bool ok = arms != NULL && track(state, arms, count, situation, error);
    free(arms);
    return ok;
}

static bool solve(Optimal *state, const Situation *situation, Error *error) {
    const Rows rows = pool_rows(situation->active, &situation->features);
    const RowSpace *const space = situation->space;
    double *const weights = state->planned_weights;
    double *const variances = memory_new(rows.count, sizeof *variances, error);
    WorkingSet set = {0};
    const bool ok = variances != NULL && g_optimal_solve(&rows, space, weights, variances, error) &&
                    working_set_choose(&set, &rows, space, weights, variances, 0,
                                       LONG_LIST_CELLS / (space->rank + 8), error);
    for (size_t row = 0; ok && row < set.count; row++) {
        state->is_listed[set.positions[row]] = true;
    }
    working_set_free(&set);
    free(variances);
    return ok && (!situation->may_drop ||
                  fedorov_wynn_start(&state->mending, &rows, space, weights, &state->arena, error));
}

static void *optimal_plan(const Situation *situation, const Policy *policy, Error *error) {
    (void)policy;
    Optimal *const state = memory_new(1, sizeof *state, error);
    if (state == NULL) {
        return NULL;
    }
    state->weights = ARENA_NEW(&state->arena, double, situation->log->arm_count);
    state->planned_weights = ARENA_NEW(&state->arena, double, situation->active->count);
    state->is_listed = ARENA_NEW(&state->arena, bool, situation->active->count);
    if (!arena_ok(&state->arena, error) || !solve(state, situation, error) ||
        !adopt_weights(state, situation, error)) {
        optimal_free(state);
        return NULL;
    }
    return state;
}

static bool optimal_drop(void *plan, const Situation *situation, uint32_t arm, bool *is_spared,
                         Error *error) {
    Optimal *const state = plan;
    const Rows rows = pool_rows(situation->active, &situation->features);
    const uint32_t position = situation->active->positions[arm];
    state->is_listed[position] = false;
    *is_spared = fedorov_wynn_drop(&state->mending, &rows, position, state->planned_weights);
    return !*is_spared || adopt_weights(state, situation, error);
}

static size_t optimal_memory(const void *plan) {
    const Optimal *const state = plan;
    return state->arena.bytes + state->offers.count * sizeof(double) +
           sainte_lague_memory(&state->apportionment) + leverage_memory(state->of_long_list) +
           leverage_memory(state->of_support) + leverage_memory(state->of_available);
}

static bool best_available(Optimal *state, const Situation *situation, uint32_t *arm,
                           Error *error) {
    const Pool *const pool = situation->pool;
    if (state->of_available == NULL || state->available_generation != pool->generation) {
        leverage_free(state->of_available);
        state->of_available = leverage_new(pool->arms, pool->count, situation->space->rank, error);
        state->available_generation = pool->generation;
    }
    return state->of_available != NULL && leverage_best(state->of_available, situation, arm, error);
}

static bool optimal_choose(void *plan, const Situation *situation, Choice *choice, Error *error) {
    Optimal *const state = plan;
    if (situation->request->is_offer) {
        bool is_informative = false;
        const bool ok = offer_is_informative(&state->offers, situation, &is_informative, error);
        choice->declined = !is_informative;
        return ok;
    }
    bool ok = true;
    if (situation->pool != situation->active) {
        ok = best_available(state, situation, &choice->arm, error);
    } else if (live_pulls(situation->log) < OPENING_PER_RANK * situation->space->rank) {
        ok = leverage_best(state->of_long_list, situation, &choice->arm, error);
    } else if (state->of_support != NULL) {
        ok = leverage_best(state->of_support, situation, &choice->arm, error);
    }
    return ok &&
           (choice->arm != NO_INDEX || sainte_lague_next(&state->apportionment, situation,
                                                         state->weights, &choice->arm, error));
}

static bool optimal_weights(void *plan, const Situation *situation, double *weights, Error *error) {
    (void)error;
    const Optimal *const state = plan;
    for (size_t position = 0; position < situation->active->count; position++) {
        weights[position] = state->weights[situation->active->arms[position]];
    }
    return true;
}

static MethodWork optimal_work(const void *plan, const Situation *situation, size_t rounds,
                               bool is_restricted) {
    const Optimal *const state = plan;
    const size_t rank = situation->space->rank;
    const size_t width = situation->features.width;
    if (is_restricted) {
        return leverage_work(situation->pool->count, rank, width);
    }
    const double prefix = (double)(OPENING_PER_RANK * rank) - (double)live_pulls(situation->log);
    const double early = fmin(fmax(prefix, 0), (double)rounds);
    const double later = state->of_support == NULL
                             ? sainte_lague_work(situation->pool->count)
                             : leverage_work(state->support_count, rank, width).per_round;
    return (MethodWork){
        .per_round = later,
        .once = early * fmax(leverage_work(state->listed_count, rank, width).per_round - later, 0)};
}

const DesignMethod OPTIMAL_METHOD = {
    .plan = optimal_plan,
    .drop = optimal_drop,
    .free = optimal_free,
    .memory = optimal_memory,
    .choose = optimal_choose,
    .weights = optimal_weights,
    .work = optimal_work,
};
