#include "common/design/methods/auto.h"

#include "common/base/memory.h"
#include "common/design/constants.h"
#include "common/design/methods/auto_kernel.h"
#include "common/design/methods/auto_prior.h"
#include "common/design/methods/prices.h"

#include <math.h>
#include <string.h>

/* The weights change in stages while the pulls are within this factor of the halfway ones. Beyond,
 * the spread's curve is within 0.1% of its ends. */
static const double SPREAD_REACH = 8;

static void auto_free(void *state) {
    AutoPlan *const plan = state;
    arena_free(&plan->arena);
    free(plan);
}

/* Fills the aim and the spread alike. Only `reward_range` can say what a score is worth. */
static bool aim_by_prices(AutoPlan *plan, const Situation *situation, Error *error) {
    const Settings *const settings = &situation->log->settings;
    if (!settings->priced || settings->select >= plan->count) {
        return true;
    }
    const double range =
        settings->has_reward_range ? settings->reward_range[1] - settings->reward_range[0] : 0;
    const PriceWeights weights = prices_weights(situation, PRICE_DEVIATION_IN_RANGE * range, 1);
    Arena scratch = {0};
    Contest contest;
    const bool ok = contest_start(&contest, plan->count, settings->select, &scratch, error);
    if (ok) {
        prices_aim(situation, &contest, &weights, 1, plan->aimed);
        memcpy(plan->spread.shares, plan->aimed, plan->count * sizeof(double));
    }
    arena_free(&scratch);
    return ok;
}

static bool fill(AutoPlan *plan, const Situation *situation, Error *error) {
    const Settings *const settings = &situation->log->settings;
    plan->count = situation->active->count;
    plan->spare_share = AUTO_SPARE_INFORMATION / (double)(log_feature_width(situation->log) + 1);
    plan->arms = ARENA_NEW(&plan->arena, uint32_t, plan->count);
    plan->aimed = ARENA_NEW(&plan->arena, double, plan->count);
    plan->thrift = ARENA_NEW(&plan->arena, double, plan->count);
    plan->spread = (Spread){.shares = ARENA_NEW(&plan->arena, double, plan->count),
                            .halfway_pulls = AUTO_SPREAD_HALFWAY_PER_ARM * (double)plan->count};
    if (!arena_ok(&plan->arena, error)) {
        return false;
    }
    memcpy(plan->arms, situation->active->arms, plan->count * sizeof *plan->arms);
    auto_normalise(plan->aimed, plan->count);
    auto_normalise(plan->spread.shares, plan->count);
    prices_thrift(situation->log, situation->active, plan->thrift);
    /* Where nothing tells the arms apart, the seed already settles the ties. */
    const bool spreads = settings->pooled && (prior_is_informative(&settings->prior) ||
                                              settings->kernel == KERNEL_FIXED);
    for (size_t position = 0; spreads && position < plan->count; position++) {
        plan->thrift[position] *= situation_liking(situation, plan->arms[position]);
    }
    if (prior_is_informative(&settings->prior)) {
        return auto_aim_by_prior(plan, situation, error);
    }
    return aim_by_prices(plan, situation, error) &&
           (settings->kernel != KERNEL_FIXED || auto_aim_by_kernel(plan, situation, error));
}

static void *auto_plan(const Situation *situation, Error *error) {
    AutoPlan *const plan = memory_new(1, sizeof *plan, error);
    if (plan != NULL && !fill(plan, situation, error)) {
        auto_free(plan);
        return NULL;
    }
    return plan;
}

static bool auto_spare(void *state, size_t position) {
    AutoPlan *const plan = state;
    plan->spare_share -= plan->aimed[position];
    return plan->spare_share >= 0;
}

static size_t auto_memory(const void *plan) {
    return ((const AutoPlan *)plan)->arena.bytes;
}

static Opening auto_opening(const void *plan) {
    return ((const AutoPlan *)plan)->opening;
}

/* Stage s holds the pulls from √2^s to √2^(s + 1), within those over which the spread moves. */
static size_t auto_stage(const void *state, size_t pulls) {
    const Spread *const spread = &((const AutoPlan *)state)->spread;
    if (spread->final_part == 0) {
        return 0;
    }
    const double held = fmin(fmax((double)pulls, spread->halfway_pulls / SPREAD_REACH),
                             spread->halfway_pulls * SPREAD_REACH);
    return (size_t)ilogb(held * held);
}

static double part_at(const Spread *spread, double pulls) {
    const double odds = pow(pulls / spread->halfway_pulls, AUTO_SPREAD_STEEPNESS);
    return spread->first_part + (spread->final_part - spread->first_part) * odds / (odds + 1);
}

static bool auto_weights(void *state, const Situation *situation, size_t stage, double *weights,
                         Error *error) {
    (void)situation, (void)error;
    const AutoPlan *const plan = state;
    const double part = part_at(&plan->spread, exp2(((double)stage + 0.5) / 2));
    for (size_t position = 0; position < plan->count; position++) {
        const double weight =
            (1 - part) * plan->aimed[position] + part * plan->spread.shares[position];
        weights[plan->arms[position]] = weight * plan->thrift[position];
    }
    return true;
}

static bool auto_wants_rows(const void *state, size_t pulls) {
    const AutoPlan *const plan = state;
    return plan->aims_by_rows && part_at(&plan->spread, (double)pulls) < 0.5;
}

const Policy AUTO_POLICY = {
    .plan = auto_plan,
    .spare = auto_spare,
    .free = auto_free,
    .memory = auto_memory,
    .opening = auto_opening,
    .stage = auto_stage,
    .weights = auto_weights,
    .wants_rows = auto_wants_rows,
};
