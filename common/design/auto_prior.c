/* With a prior, an arm's share grows with its chance of being among the best. That chance is taken
 * as the chance of passing a bar, which is set so that `select` arms are expected to pass. */
#include "common/design/auto_plan.h"
#include "common/linalg/linalg.h"

#include <math.h>

enum {
    PASSES = 3,
    BAR_STEPS = 24
};

static const double PRIOR_FINAL_SPREAD = 0.3;
static const double PRIOR_HALFWAY_PER_ARM = 10;
static const double CHANCE_POWER = 1;
static const double STRAY = 1;

typedef struct {
    const Pool *active;
    const Columns *columns;
    double *column_variances;
    double *row;
    double *leader; /* the mean row of the arms that could be best */
    /* one an active arm */
    double *merits;
    double *deviations;
    double *chances;
} Contest;

static double pass_bar(const Contest *contest, double bar) {
    double expected = 0;
    for (size_t position = 0; position < contest->active->count; position++) {
        const double z = (bar - contest->merits[position]) / contest->deviations[position];
        contest->chances[position] = 0.5 * erfc(z * M_SQRT1_2);
        expected += contest->chances[position];
    }
    return expected;
}

static void set_bar(const Contest *contest, double select) {
    const size_t count = contest->active->count;
    double high = linalg_largest_magnitude(count, contest->merits) +
                  10 * linalg_largest_magnitude(count, contest->deviations);
    double low = -high;
    for (int step = 0; step < BAR_STEPS; step++) {
        const double bar = (low + high) / 2;
        *(pass_bar(contest, bar) > select ? &low : &high) = bar;
    }
}

/* What all contenders share cannot change their order, so deviations are from the leader. */
static void measure_arms(const Contest *contest, double sign) {
    const Columns *const columns = contest->columns;
    for (size_t position = 0; position < contest->active->count; position++) {
        const uint32_t arm = contest->active->arms[position];
        columns_row(columns, arm, contest->row);
        double variance = USUAL_OWN_SHARE * columns_variance(columns, arm, PRIOR_RESIDUAL) +
                          columns_variance(columns, arm, PRIOR_MEAN_ERROR) + 1e-12;
        for (size_t column = COLUMN_FIRST_FACTOR; column < columns->width; column++) {
            const double distance = contest->row[column] - contest->leader[column];
            variance += contest->column_variances[column] * distance * distance;
        }
        contest->merits[position] = sign * contest->row[COLUMN_PRIOR_MEAN];
        contest->deviations[position] = STRAY * sqrt(variance);
    }
}

static void find_leader(const Contest *contest) {
    const size_t width = contest->columns->width;
    auto_normalise(contest->chances, contest->active->count);
    for (size_t column = 0; column < width; column++) {
        contest->leader[column] = 0;
    }
    for (size_t position = 0; position < contest->active->count; position++) {
        columns_row(contest->columns, contest->active->arms[position], contest->row);
        linalg_axpy(width, contest->chances[position], contest->row, contest->leader);
    }
}

static void hold_contest(const Contest *contest, const Settings *settings) {
    const Columns *const columns = contest->columns;
    for (size_t column = COLUMN_FIRST_FACTOR; column < columns->width; column++) {
        contest->column_variances[column] =
            column < columns->first_kernel ? USUAL_FACTOR_SHARE : USUAL_KERNEL_SHARE;
    }
    const double select = fmin((double)settings->select, (double)contest->active->count - 0.5);
    for (int pass = 0; pass < PASSES; pass++) {
        if (pass > 0) {
            find_leader(contest);
        }
        measure_arms(contest, goal_sign(settings->goal));
        set_bar(contest, select);
    }
}

bool auto_aim_by_prior(AutoPlan *plan, const ScheduleLog *log, Error *error) {
    Arena scratch = {0};
    Columns columns = {0};
    bool ok = columns_start(&columns, log, true, NULL, &scratch, error);
    const size_t count = plan->active.count;
    const Contest contest = {
        .active = &plan->active,
        .columns = &columns,
        .column_variances = ARENA_NEW(&scratch, double, columns.width),
        .row = ARENA_NEW(&scratch, double, columns.width),
        .leader = ARENA_NEW(&scratch, double, columns.width),
        .merits = ARENA_NEW(&scratch, double, count),
        .deviations = ARENA_NEW(&scratch, double, count),
        .chances = plan->aimed,
    };
    ok = ok && arena_ok(&scratch, error);
    if (ok) {
        hold_contest(&contest, &log->settings);
        for (size_t position = 0; position < count; position++) {
            plan->aimed[position] = pow(plan->aimed[position], CHANCE_POWER);
        }
        auto_normalise(plan->aimed, count);
        plan->final_spread = PRIOR_FINAL_SPREAD;
        plan->halfway_pulls = PRIOR_HALFWAY_PER_ARM * (double)count;
    }
    arena_free(&scratch);
    return ok;
}
