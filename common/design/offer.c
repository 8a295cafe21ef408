#include "common/design/offer.h"

#include "common/base/memory.h"
#include "common/design/follower.h"
#include "common/design/information.h"

#include <math.h>

static const double LOOK_AHEAD_PER_PULL = 0.5;
static const double LOOK_AHEAD_PER_ARM = 0.05;
static const double SHARE_OF_MEAN = 0.95;
static const double SHARE_OF_BEST = 0.6;
static const double EARLY_PULLS_PER_RANK = 20;

enum {
    DECLINES_PER_STEP = 64,
    LAST_STEP = 16
};

/* From 1 upward: slowly at first, since short runs of declines happen by chance. */
static double leniency(const Turn *turn) {
    const uint64_t step = turn->request->declines / DECLINES_PER_STEP;
    return step >= LAST_STEP ? INFINITY : exp2((double)(step * step) / 8);
}

static void sum_pool(const Turn *turn, const double *weights, double *pulls, double *weight) {
    *pulls = 0;
    *weight = 0;
    for (size_t position = 0; position < turn->pool->count; position++) {
        *pulls += turn->log->arms[turn->pool->arms[position]].pulls;
        *weight += weights[turn->pool->arms[position]];
    }
}

/* How many rounds the follower would hand out before it came to the offered arm. An arm may claim
 * only one more than it has had, so that those who stay away cannot hold up the rest. */
static double rounds_ahead(const Turn *turn, const double *weights) {
    const ArmState *const arms = turn->log->arms;
    const uint32_t offered = turn->request->offered;
    const double level = follower_priority(arms[offered].pulls, weights[offered]) * (1 - 1e-6);
    double ahead = 0;
    for (size_t position = 0; position < turn->pool->count; position++) {
        const uint32_t arm = turn->pool->arms[position];
        const double pulls = arms[arm].pulls;
        const double owed = level * weights[arm] - 0.5 - pulls;
        if (owed > 0 && !turn->is_taken[arm]) {
            ahead += owed > pulls ? pulls + 1 : (uint32_t)owed + 1;
        }
    }
    return ahead;
}

bool offer_is_near(const Turn *turn, const double *weights) {
    double pulls = 0;
    double weight = 0;
    sum_pool(turn, weights, &pulls, &weight);
    const double look_ahead =
        LOOK_AHEAD_PER_PULL * pulls + LOOK_AHEAD_PER_ARM * (double)turn->pool->count;
    return rounds_ahead(turn, weights) <= look_ahead * leniency(turn);
}

bool offer_is_due(const Turn *turn, const double *weights) {
    double pulls = 0;
    double weight = 0;
    sum_pool(turn, weights, &pulls, &weight);
    const uint32_t offered = turn->request->offered;
    return (turn->log->arms[offered].pulls + 0.5) * weight <= weights[offered] * pulls;
}

bool offer_rivals_best(const Turn *turn, double gain, double best) {
    return gain >= SHARE_OF_BEST * best / leniency(turn);
}

static bool tabulate(OfferTable *table, const Turn *turn, Error *error) {
    const RowSpace *const space = turn->space;
    const Rows rows = pool_rows(turn->pool, &turn->features);
    free(table->leverages);
    *table = (OfferTable){.leverages = memory_new(rows.count, sizeof(double), error)};
    double *const moment = memory_new(space->rank * space->rank, sizeof *moment, error);
    Information information = {0};
    const bool ok =
        table->leverages != NULL && moment != NULL &&
        moment_of_pulls(turn->log, &turn->features, space, NULL, moment, &table->pulls, error) &&
        information_factor(&information, moment, space->map, rows.width, space->rank, error) &&
        information_leverages(&information, &rows, space->map, table->leverages, error);
    if (ok) {
        table->revision = turn->log->revision;
        table->generation = turn->pool->generation;
        table->count = rows.count;
    }
    information_free(&information);
    free(moment);
    return ok;
}

/* The pulls so far have a mean leverage of rank / pulls. An arm is wanted if it comes near that, as
 * one of the arms behind those pulls always does. A few poor pulls make that a low bar, so early on
 * the arm must also rival the best. */
bool offer_is_informative(OfferTable *table, const Turn *turn, bool *is_informative, Error *error) {
    const Pool *const pool = turn->pool;
    if ((table->revision != turn->log->revision || table->generation != pool->generation) &&
        !tabulate(table, turn, error)) {
        return false;
    }
    double best = 0;
    double best_finite = 0;
    for (size_t position = 0; position < pool->count; position++) {
        const double other = turn->is_taken[pool->arms[position]] ? 0 : table->leverages[position];
        best = other > best ? other : best;
        best_finite = other > best_finite && other < INFINITY ? other : best_finite;
    }
    const double rank = (double)turn->space->rank;
    const double par = fmin(best, rank / fmax(table->pulls, 1));
    const double leverage = table->leverages[pool->positions[turn->request->offered]];
    *is_informative = leverage >= SHARE_OF_MEAN * par / leniency(turn) &&
                      (table->pulls >= EARLY_PULLS_PER_RANK * rank ||
                       offer_rivals_best(turn, leverage, best_finite));
    return true;
}
