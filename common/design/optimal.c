/* `optimal` on fixed features. Rounding weights is crude while arms have few pulls each, so at
 * first it pulls the arm of most leverage, out of those that the G-optimal design uses or nearly
 * uses. Then it follows the weights. The weights assume that every arm can be had, so with
 * `available` it stays with leverage. */
#include "common/base/memory.h"
#include "common/design/follower.h"
#include "common/design/g_optimal.h"
#include "common/design/information.h"
#include "common/design/leverage.h"
#include "common/design/offer.h"
#include "common/design/shortlist.h"

#include <math.h>

static const double PREFIX_PER_RANK = 10;
static const double PREFIX_PER_SUPPORT = 20;
static const double PREFIX_WORK =
    2e9; /* multiplications, beyond which the shorter prefix must do */

typedef struct {
    uint64_t revision;
    uint64_t generation;
    double *leverages; /* of the pool */
    double mean;       /* over the pulls so far, were they to span everything: rank / pulls */
} OfferTable;

typedef struct {
    size_t arm_count;
    double *weights; /* one an arm of the log */
    Follower follower;
    size_t prefix;
    Leverage *of_shortlist;
    Leverage *of_available;
    uint64_t available_generation;
    OfferTable offers;
} Optimal;

static void optimal_free(void *plan) {
    Optimal *const state = plan;
    free(state->weights);
    follower_free(&state->follower);
    leverage_free(state->of_shortlist);
    leverage_free(state->of_available);
    free(state->offers.leverages);
    free(state);
}

static size_t prefix_length(const double *weights, size_t count, size_t listed, size_t rank) {
    double support = 0;
    for (size_t position = 0; position < count; position++) {
        support += weights[position] > 0;
    }
    const double affordable = PREFIX_WORK / (double)(listed * rank + 1);
    return (size_t)fmax(PREFIX_PER_RANK * (double)rank,
                        fmin(PREFIX_PER_SUPPORT * support, affordable));
}

static bool solve(Optimal *state, const Turn *turn, double *weights, double *variances,
                  Error *error) {
    const Rows rows = pool_rows(turn->active, &turn->features);
    const size_t rank = turn->space->rank;
    Shortlist list = {0};
    if (g_optimal_solve(&rows, turn->space, weights, variances, error) &&
        shortlist_choose(&list, &rows, turn->space, weights, variances, 0, shortlist_size(rank),
                         error)) {
        for (size_t position = 0; position < rows.count; position++) {
            state->weights[turn->active->arms[position]] = weights[position];
        }
        for (size_t row = 0; row < list.count; row++) {
            list.positions[row] = turn->active->arms[list.positions[row]];
        }
        state->prefix = prefix_length(weights, rows.count, list.count, rank);
        state->of_shortlist = leverage_new(list.positions, list.count, rank, error);
    }
    shortlist_free(&list);
    return state->of_shortlist != NULL;
}

static void *optimal_plan(const Turn *turn, const Policy *policy, Error *error) {
    (void)policy;
    Optimal *const state = memory_new(1, sizeof *state, error);
    if (state == NULL) {
        return NULL;
    }
    const size_t count = turn->active->count;
    state->arm_count = turn->log->arm_count;
    state->weights = memory_new(state->arm_count, sizeof *state->weights, error);
    double *const scratch = memory_new(2 * count, sizeof *scratch, error);
    const bool ok = state->weights != NULL && scratch != NULL &&
                    solve(state, turn, scratch, scratch + count, error);
    free(scratch);
    if (!ok) {
        optimal_free(state);
        return NULL;
    }
    return state;
}

static size_t optimal_memory(const void *plan) {
    const Optimal *const state = plan;
    return 2 * state->arm_count * sizeof(double) + follower_memory(&state->follower) +
           leverage_memory(state->of_shortlist) + leverage_memory(state->of_available);
}

static bool tabulate_offers(OfferTable *table, const Turn *turn, Error *error) {
    const RowSpace *const space = turn->space;
    const Rows rows = pool_rows(turn->pool, &turn->features);
    free(table->leverages);
    *table = (OfferTable){.leverages = memory_new(rows.count, sizeof(double), error)};
    double *const moment = memory_new(space->rank * space->rank, sizeof *moment, error);
    Information information = {0};
    double pulls = 0;
    const bool ok =
        table->leverages != NULL && moment != NULL &&
        moment_of_pulls(turn->log, &turn->features, space, NULL, moment, &pulls, error) &&
        information_factor(&information, moment, space->map, rows.width, space->rank, error) &&
        information_leverages(&information, &rows, space->map, table->leverages, error);
    if (ok) {
        table->revision = turn->log->revision;
        table->generation = turn->pool->generation;
        table->mean = (double)space->rank / fmax(pulls, 1);
    }
    information_free(&information);
    free(moment);
    return ok;
}

/* An arm is wanted if it adds about as much as the pulls so far did on average. One of the arms
 * behind those pulls always does, so the rule waits for no arm that has yet to be seen. */
static bool answer_offer(OfferTable *table, const Turn *turn, Choice *choice, Error *error) {
    const Pool *const pool = turn->pool;
    if ((table->revision != turn->log->revision || table->generation != pool->generation) &&
        !tabulate_offers(table, turn, error)) {
        return false;
    }
    double best = 0;
    for (size_t position = 0; position < pool->count && best < table->mean; position++) {
        if (table->leverages[position] > best && !turn->is_taken[pool->arms[position]]) {
            best = table->leverages[position];
        }
    }
    const double leverage = table->leverages[pool->positions[turn->request->offered]];
    choice->declined = !offer_suits_leverage(turn, leverage, fmin(best, table->mean));
    return true;
}

static bool best_available(Optimal *state, const Turn *turn, uint32_t *arm, Error *error) {
    const Pool *const pool = turn->pool;
    if (state->of_available == NULL || state->available_generation != pool->generation) {
        leverage_free(state->of_available);
        state->of_available = leverage_new(pool->arms, pool->count, turn->space->rank, error);
        state->available_generation = pool->generation;
    }
    return state->of_available != NULL && leverage_best(state->of_available, turn, arm, error);
}

static bool optimal_choose(void *plan, const Turn *turn, Choice *choice, Error *error) {
    Optimal *const state = plan;
    if (turn->request->is_offer) {
        return answer_offer(&state->offers, turn, choice, error);
    }
    bool ok = true;
    if (turn->pool != turn->active) {
        ok = best_available(state, turn, &choice->arm, error);
    } else if (live_pulls(turn->log) < state->prefix) {
        ok = leverage_best(state->of_shortlist, turn, &choice->arm, error);
    }
    return ok && (choice->arm != NO_INDEX ||
                  follower_next(&state->follower, turn, state->weights, &choice->arm, error));
}

static bool optimal_weights(void *plan, const Turn *turn, double *weights, Error *error) {
    (void)error;
    const Optimal *const state = plan;
    for (size_t position = 0; position < turn->active->count; position++) {
        weights[position] = state->weights[turn->active->arms[position]];
    }
    return true;
}

static double optimal_work(const Turn *turn) {
    const double rank = (double)turn->space->rank;
    return turn->pool == turn->active ? 0 : ((double)turn->pool->count + 8 * rank) * (rank + 8);
}

const Method OPTIMAL_METHOD = {optimal_plan,   optimal_free,    optimal_memory,
                               optimal_choose, optimal_weights, optimal_work};
