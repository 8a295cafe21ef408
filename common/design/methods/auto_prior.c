/* With a prior, pulls go to the arms whose place among the best, by value, is in doubt. */
#include "common/design/methods/auto_prior.h"

#include "common/design/constants.h"
#include "common/design/methods/prices.h"
#include "common/linalg/linalg.h"
#include "common/schedule/prior_columns.h"

#include <math.h>
#include <string.h>

enum {
    PASSES = 3
};

/* All in units of the prior's typical noise. */
typedef struct {
    const Situation *situation;
    Columns columns;
    Contest contest;
    double *row;
    double *leader; /* the mean row of the arms in doubt */
    double *means;  /* one an active arm; higher is better */
    double spread;  /* the deviation of the arms' means, in the history and beyond it */
} Contestants;

/* What all contenders share cannot change their order, so deviations are from the leader. */
static void measure_arms(const Contestants *field) {
    const Columns *const columns = &field->columns;
    const double sign = goal_sign(columns->log->settings.goal);
    for (size_t position = 0; position < field->contest.count; position++) {
        const uint32_t arm = field->situation->active->arms[position];
        columns_row(columns, arm, field->row);
        double variance = columns_usual_own_variance(columns, arm);
        for (size_t column = COLUMN_FIRST_FACTOR; column < columns->width; column++) {
            const double distance = field->row[column] - field->leader[column];
            const double share =
                column < columns->first_kernel ? USUAL_SHARE : columns->kernel_share;
            variance += share * distance * distance;
        }
        field->means[position] = sign * field->row[COLUMN_PRIOR_MEAN];
        field->contest.deviations[position] = sqrt(variance);
    }
}

static void measure_spread(Contestants *field) {
    const size_t count = field->contest.count;
    double average = 0;
    for (size_t position = 0; position < count; position++) {
        average += field->means[position] / (double)count;
    }
    double square = 0;
    for (size_t position = 0; position < count; position++) {
        const double distance = field->means[position] - average;
        const double deviation = field->contest.deviations[position];
        square += distance * distance + deviation * deviation;
    }
    field->spread = sqrt(square / (double)count);
}

static void find_leader(const Contestants *field) {
    const size_t width = field->columns.width;
    memset(field->leader, 0, width * sizeof *field->leader);
    for (size_t position = 0; position < field->contest.count; position++) {
        if (field->contest.doubts[position] > 0) {
            columns_row(&field->columns, field->situation->active->arms[position], field->row);
            linalg_axpy(width, field->contest.doubts[position], field->row, field->leader);
        }
    }
}

/* Starts from the deviations that are there. */
static void hold_contest(const Contestants *field, double price_weight, int passes) {
    const Contest *const contest = &field->contest;
    memcpy(contest->merits, field->means, contest->count * sizeof(double));
    prices_charge(field->situation, price_weight, contest->merits);
    contest_hold(contest, PRIOR_NARROWING);
    for (int pass = 1; pass < passes; pass++) {
        find_leader(field);
        measure_arms(field);
        contest_hold(contest, PRIOR_NARROWING);
    }
}

static void share_out(AutoPlan *plan, Contestants *field) {
    const Contest *const contest = &field->contest;
    const size_t count = plan->count;
    const PriorSummary *const prior = &field->situation->log->settings.prior;
    measure_arms(field);
    measure_spread(field);
    /* A leaderboard's units need not be the rewards'. */
    const double score_unit = prior->from_history ? prior->parameters[PRIOR_TYPICAL_NOISE] : 0;
    const PriceWeights weights = prices_weights(field->situation, score_unit, field->spread);

    memset(plan->aimed, 0, count * sizeof(double));
    for (size_t index = 0; index < weights.count; index++) {
        hold_contest(field, weights.weights[index], index == 0 ? PASSES : PASSES - 1);
        linalg_axpy(count, 1 / (double)weights.count, contest->doubts, plan->aimed);
    }
    prices_aim(field->situation, contest, &weights, field->spread, plan->spread.shares);
    plan->spread.final_part = PRIOR_SPREAD_PART;
    if (weights.weights[weights.count - 1] > 0) {
        plan->spread.halfway_pulls *= prices_cheapness(field->situation, plan->aimed, plan->thrift);
    }
}

bool auto_aim_by_prior(AutoPlan *plan, const Situation *situation, Error *error) {
    const ScheduleLog *const log = situation->log;
    if (log->settings.select >= plan->count) {
        return true;
    }
    Arena scratch = {0};
    Contestants field = {.situation = situation};
    bool ok = columns_start(&field.columns, log, true, NULL, &scratch, error) &&
              contest_start(&field.contest, plan->count, log->settings.select, &scratch, error);
    field.row = ARENA_NEW(&scratch, double, field.columns.width);
    field.leader = ARENA_NEW(&scratch, double, field.columns.width);
    field.means = ARENA_NEW(&scratch, double, plan->count);
    ok = ok && arena_ok(&scratch, error);
    if (ok) {
        share_out(plan, &field);
    }
    arena_free(&scratch);
    return ok;
}
