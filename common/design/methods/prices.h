/* What prices mean to `auto`: they count against an arm's value, and they make its pulls dear. */
#ifndef BLINDPICK_DESIGN_METHODS_PRICES_H
#define BLINDPICK_DESIGN_METHODS_PRICES_H

#include "common/design/methods/contest.h"
#include "common/design/situation.h"

/* The other schedules take no notice of prices. Nor does `auto` where only rounds are scarce and
 * price does not count against an arm. */
static inline bool prices_steer(const ScheduleLog *log) {
    const Settings *const settings = &log->settings;
    return settings->priced && settings->schedule == SCHEDULE_AUTO &&
           (settings->max_rounds == 0 || settings->max_spend > 0 || settings->price_weight > 0 ||
            settings->price_weight_unknown);
}

/* What an arm's share of the pulls is multiplied by, one an arm of `pool`; 1 unless prices steer.
 * For a given spend, Σ importance² / pulls is least with pulls as importance / √price. */
void prices_thrift(const ScheduleLog *log, const Pool *pool, double *thrift);

/* How many pulls by these shares the mean price buys, and at least 1. Pulls of cheap arms add up
 * long before there is money to try all the others. The arrays have one an active arm. */
double prices_cheapness(const Situation *situation, const double *shares, const double *thrift);

enum {
    MOST_PRICE_WEIGHTS = 8
};

/* What a unit of price may be worth in a contest's merits: all are equally likely. */
typedef struct {
    size_t count;
    double weights[MOST_PRICE_WEIGHTS];
} PriceWeights;

/* For merits in which 1 is `score_unit` of the rewards, and the arms' means have that
 * deviation. A `score_unit` of 0 is not known. */
PriceWeights prices_weights(const Situation *situation, double score_unit, double deviation);

/* Takes from each merit what the arm's price is worth. */
void prices_charge(const Situation *situation, double weight, double *merits);

/* Shares, one an active arm and all above 0, for arms of which only the prices are known. Their
 * means have that deviation, in the units of the weights. */
void prices_aim(const Situation *situation, const Contest *contest, const PriceWeights *weights,
                double deviation, double *shares);

#endif
