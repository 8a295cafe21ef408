#include "common/design/offer.h"

#include "common/base/memory.h"
#include "common/design/constants.h"
#include "common/design/methods/information.h"
#include "common/design/methods/prices.h"
#include "common/design/methods/sainte_lague.h"
#include "common/design/solvers/working_set.h"

#include <math.h>

/* From 1 upward: slowly at first, since short runs of declines happen by chance. */
static double leniency(const Situation *situation, size_t declines_per_step) {
    const uint64_t step = situation->request->declines / declines_per_step;
    const double benefit = situation->favoured == NO_INDEX ? 1 : 1 + ROUNDING_ALLOWANCE;
    return step >= OFFER_LAST_STEP ? INFINITY
                                   : benefit * exp2((double)(step * step) / OFFER_SLOWNESS);
}

static void sum_pool(const Situation *situation, const double *weights, double *pulls,
                     double *weight) {
    size_t pull_sum = 0;
    double weight_sum = 0;
    for (size_t position = 0; position < situation->pool->count; position++) {
        pull_sum += situation->log->arms[situation->pool->arms[position]].pulls;
        weight_sum += weights[situation->pool->arms[position]];
    }
    *pulls = (double)pull_sum;
    *weight = weight_sum;
}

/* Among many arms it takes many offers before a wanted one comes to ask. */
static size_t queue_patience(const Situation *situation) {
    return OFFER_DECLINES_PER_STEP + situation->pool->count / OFFER_ARMS_PER_DECLINE;
}

uint64_t offer_queue_holds_until(const Situation *situation) {
    const size_t patience = queue_patience(situation);
    return (situation->request->declines / patience + 1) * patience;
}

/* Counts the rounds that Sainte-Laguë's rule would hand out before it came to the offered arm. So
 * that those who stay away cannot hold up the rest, an arm may claim only so many for each pull it
 * has had, and the claim of one that has had none fades as the others' pulls mount. */
bool offer_is_near(const Situation *situation, const double *weights) {
    const Pool *const pool = situation->pool;
    const ArmState *const arms = situation->log->arms;
    double total = 0;
    double weight = 0;
    sum_pool(situation, weights, &total, &weight);
    const double count = (double)pool->count;
    const double unseen_claim = count / (count + OFFER_CLAIM_PER_PULL * total);
    double room =
        OFFER_LOOK_AHEAD * (total + count) * leniency(situation, queue_patience(situation));
    const uint32_t offered = situation->request->offered;
    const double level = sainte_lague_priority(arms[offered].pulls, weights[offered]) * (1 - 1e-6);
    for (size_t position = 0; position < pool->count && room >= 0; position++) {
        const uint32_t arm = pool->arms[position];
        const double pulls = arms[arm].pulls;
        const double owed = level * weights[arm] - 0.5 - pulls;
        const double claim = pulls > 0 ? OFFER_CLAIM_PER_PULL * pulls : unseen_claim;
        if (owed > 0 && !situation->is_taken[arm]) {
            room -= pulls == 0 || owed >= claim ? claim : (uint32_t)owed + 1;
        }
    }
    return room >= 0;
}

bool offer_is_due(const Situation *situation, const double *weights) {
    double pulls = 0;
    double weight = 0;
    sum_pool(situation, weights, &pulls, &weight);
    const uint32_t offered = situation->request->offered;
    return (situation->log->arms[offered].pulls + 0.5) * weight <=
           weights[offered] * pulls * (1 + TIE_TOLERANCE);
}

bool offer_rivals_best(const Situation *situation, double gain, double best) {
    return gain >= OFFER_SHARE_OF_BEST * best / leniency(situation, OFFER_DECLINES_PER_STEP);
}

/* Leverages then count by thrift, against the mean of that product over the pulls so far. */
static bool weigh_by_prices(OfferTable *table, const Situation *situation, Error *error) {
    const Pool *const pool = situation->pool;
    double *const thrift = memory_new(pool->count, sizeof *thrift, error);
    if (thrift == NULL) {
        return false;
    }
    prices_thrift(situation->log, pool, thrift);
    double plain = 0;
    double weighed = 0;
    for (size_t position = 0; position < pool->count; position++) {
        const uint32_t pulls = situation->log->arms[pool->arms[position]].pulls;
        const double held = pulls == 0 ? 0 : pulls * fmin(table->leverages[position], 1);
        plain += held;
        weighed += held * thrift[position];
    }
    for (size_t position = 0; position < pool->count; position++) {
        table->leverages[position] *= thrift[position] * (weighed > 0 ? plain / weighed : 1);
    }
    free(thrift);
    return true;
}

static bool tabulate(OfferTable *table, const Situation *situation, Error *error) {
    const RowSpace *const space = situation->space;
    const Rows rows = pool_rows(situation->pool, &situation->features);
    free(table->leverages);
    *table = (OfferTable){.leverages = memory_new(rows.count, sizeof(double), error)};
    double *const moment = memory_new(space->rank * space->rank, sizeof *moment, error);
    Information information = {0};
    const bool ok =
        table->leverages != NULL && moment != NULL &&
        moment_of_pulls(situation->log, &situation->features, space, NULL, moment, &table->pulls,
                        error) &&
        information_decompose(&information, moment, space->map, rows.width, space->rank, error) &&
        information_leverages(&information, &rows, space->map, table->leverages, error) &&
        (!prices_steer(situation->log) || weigh_by_prices(table, situation, error));
    if (ok) {
        table->revision = situation->log->revision;
        table->generation = situation->pool->generation;
        table->count = rows.count;
    }
    information_free(&information);
    free(moment);
    return ok;
}

/* The pulls so far have a mean leverage of rank / pulls. An arm is wanted if it comes near that, as
 * one of the arms behind those pulls always does. A few poor pulls make that a low bar, so early on
 * the arm must also rival the best. */
bool offer_is_informative(OfferTable *table, const Situation *situation, bool *is_informative,
                          Error *error) {
    const Pool *const pool = situation->pool;
    if ((table->revision != situation->log->revision || table->generation != pool->generation) &&
        !tabulate(table, situation, error)) {
        return false;
    }
    double best = 0;
    double best_finite = 0;
    for (size_t position = 0; position < pool->count; position++) {
        const double other =
            situation->is_taken[pool->arms[position]] ? 0 : table->leverages[position];
        best = other > best ? other : best;
        best_finite = other > best_finite && other < INFINITY ? other : best_finite;
    }
    const double rank = (double)situation->space->rank;
    const double par = fmin(best, rank / fmax(table->pulls, 1));
    const double leverage = table->leverages[pool->positions[situation->request->offered]];
    *is_informative =
        leverage >= OFFER_SHARE_OF_MEAN * par / leniency(situation, OFFER_DECLINES_PER_STEP) &&
        (table->pulls >= OFFER_EARLY_PULLS_PER_RANK * rank ||
         offer_rivals_best(situation, leverage, best_finite));
    return true;
}
