#include "common/design/methods/prices.h"

#include "common/design/constants.h"
#include "common/linalg/linalg.h"

#include <math.h>

/* Beyond this many deviations an arm has lost anyway, and sums of merits stay finite. */
static const double MOST_CHARGE = 1e9;
/* In geometric means. It keeps the dearest arm's share from vanishing in rounding. */
static const double PRICE_MOST = 1e6;

void prices_thrift(const ScheduleLog *log, const Pool *pool, double *thrift) {
    const bool is_priced = prices_steer(log);
    double log_sum = 0;
    for (size_t position = 0; is_priced && position < pool->count; position++) {
        log_sum += log10(log->prices[pool->arms[position]]);
    }
    const double typical = pow(10, log_sum / (double)pool->count);
    for (size_t position = 0; position < pool->count; position++) {
        const double relative = is_priced ? log->prices[pool->arms[position]] / typical : 1;
        thrift[position] = 1 / sqrt(fmin(fmax(relative, PRICE_LEAST), PRICE_MOST));
    }
}

static double mean_price(const Situation *situation) {
    const Pool *const active = situation->active;
    double sum = 0;
    for (size_t position = 0; position < active->count; position++) {
        sum += situation->log->prices[active->arms[position]];
    }
    return sum / (double)active->count;
}

double prices_cheapness(const Situation *situation, const double *shares, const double *thrift) {
    const Pool *const active = situation->active;
    double pulls = 0;
    double spend = 0;
    for (size_t position = 0; position < active->count; position++) {
        pulls += shares[position] * thrift[position];
        spend +=
            shares[position] * thrift[position] * situation->log->prices[active->arms[position]];
    }
    return fmin(fmax(mean_price(situation) * pulls / spend, 1), 1 / PRICE_LEAST);
}

PriceWeights prices_weights(const Situation *situation, double score_unit, double deviation) {
    const Settings *const settings = &situation->log->settings;
    if (!settings->priced || (settings->price_weight == 0 && !settings->price_weight_unknown)) {
        return (PriceWeights){.count = 1};
    }
    if (!settings->price_weight_unknown && score_unit > 0) {
        return (PriceWeights){1, {settings->price_weight / score_unit}};
    }
    _Static_assert(sizeof UNKNOWN_WEIGHTS <= MOST_PRICE_WEIGHTS * sizeof(double), "room for all");
    PriceWeights weights = {.count = sizeof UNKNOWN_WEIGHTS / sizeof *UNKNOWN_WEIGHTS};
    const double unit = deviation / mean_price(situation);
    for (size_t index = 0; index < weights.count; index++) {
        weights.weights[index] = UNKNOWN_WEIGHTS[index] == 0 ? 0 : UNKNOWN_WEIGHTS[index] * unit;
    }
    return weights;
}

void prices_charge(const Situation *situation, double weight, double *merits) {
    const Pool *const active = situation->active;
    const double *const prices = situation->log->prices;
    double cheapest = INFINITY;
    for (size_t position = 0; weight > 0 && position < active->count; position++) {
        const double price = prices[active->arms[position]];
        cheapest = price < cheapest ? price : cheapest;
    }
    for (size_t position = 0; weight > 0 && position < active->count; position++) {
        const double excess = prices[active->arms[position]] - cheapest;
        const double charge = excess > 0 ? weight * excess : 0;
        merits[position] -= charge < MOST_CHARGE ? charge : MOST_CHARGE;
    }
}

void prices_aim(const Situation *situation, const Contest *contest, const PriceWeights *weights,
                double deviation, double *shares) {
    const size_t count = contest->count;
    double even_part = 1;
    for (size_t position = 0; position < count; position++) {
        shares[position] = 0;
        contest->deviations[position] = deviation;
    }
    for (size_t index = 0; index < weights->count; index++) {
        if (weights->weights[index] > 0) {
            for (size_t position = 0; position < count; position++) {
                contest->merits[position] = 0;
            }
            prices_charge(situation, weights->weights[index], contest->merits);
            contest_hold(contest, 1);
            const double part = (1 - PRICE_EVEN_PART) / (double)weights->count;
            linalg_axpy(count, part, contest->doubts, shares);
            even_part -= part;
        }
    }
    for (size_t position = 0; position < count; position++) {
        shares[position] += even_part / (double)count;
    }
}
