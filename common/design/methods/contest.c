#include "common/design/methods/contest.h"

#include "common/design/constants.h"
#include "common/design/methods/auto_plan.h"

#include <math.h>

enum {
    MAX_BAR_STEPS = 60,
    MAX_WIDENINGS = 60
};

static const double HOPELESS = 8; /* standard deviations */
static const double BAR_TOLERANCE = 1e-9;
static const double WIDENING_STEP = 1.5;

bool contest_start(Contest *contest, size_t count, size_t select, Arena *arena, Error *error) {
    *contest = (Contest){
        .count = count,
        .select = (double)select,
        .merits = ARENA_NEW(arena, double, count),
        .deviations = ARENA_NEW(arena, double, count),
        .doubts = ARENA_NEW(arena, double, count),
        .hopefuls = ARENA_NEW(arena, uint32_t, count),
    };
    return arena_ok(arena, error);
}

/* The search for the bar. It lies between `low` and `high`. */
typedef struct {
    const Contest *contest;
    double stretch;
    double low;
    double high;
    size_t hopeful_count; /* those that could pass `low` */
} Bar;

static Bar bracket(const Contest *contest, double stretch) {
    Bar bar = {contest, stretch, INFINITY, -INFINITY, contest->count};
    double surest = -INFINITY;
    for (uint32_t arm = 0; arm < contest->count; arm++) {
        const double reach = HOPELESS * stretch * contest->deviations[arm];
        const double least = contest->merits[arm] - reach;
        const double most = contest->merits[arm] + reach;
        bar.low = least < bar.low ? least : bar.low;
        bar.high = most > bar.high ? most : bar.high;
        surest = least > surest ? least : surest;
        contest->hopefuls[arm] = arm;
    }
    bar.low = contest->select == 1 ? surest : bar.low;
    return bar;
}

/* Leaves each hopeful's chance in `doubts`. Returns their sum, and how fast that falls. */
static double pass_bar(Bar *bar, double height, double *slope) {
    const Contest *const contest = bar->contest;
    double expected = 0;
    size_t kept = 0;
    *slope = 0;
    for (size_t index = 0; index < bar->hopeful_count; index++) {
        const uint32_t arm = contest->hopefuls[index];
        const double deviation = bar->stretch * contest->deviations[arm];
        const double best_case = contest->merits[arm] + HOPELESS * deviation;
        contest->hopefuls[kept] = arm;
        kept += best_case >= bar->low;
        contest->doubts[arm] = 0;
        if (best_case > height) {
            const double z = (height - contest->merits[arm]) / deviation;
            contest->doubts[arm] = 0.5 * erfc(z * M_SQRT1_2);
            expected += contest->doubts[arm];
            *slope += exp(-0.5 * z * z) / (sqrt(2 * M_PI) * deviation);
        }
    }
    bar->hopeful_count = kept;
    return expected;
}

/* Newton's method on the logarithm of the number expected to pass, with bisection where it strays.
 * Returns the sum of the doubts. */
static double find_doubts(const Contest *contest, double stretch) {
    Bar bar = bracket(contest, stretch);
    double height = (bar.low + bar.high) / 2;
    for (int step = 0; step < MAX_BAR_STEPS; step++) {
        double slope = 0;
        const double expected = pass_bar(&bar, height, &slope);
        if (fabs(expected - contest->select) <= BAR_TOLERANCE * contest->select) {
            break;
        }
        *(expected > contest->select ? &bar.low : &bar.high) = height;
        const double next =
            slope > 0 ? height + log(expected / contest->select) * expected / slope : bar.low;
        height = next > bar.low && next < bar.high ? next : (bar.low + bar.high) / 2;
    }
    double total = 0;
    for (size_t arm = 0; arm < contest->count; arm++) {
        contest->doubts[arm] *= 1 - contest->doubts[arm];
        total += contest->doubts[arm];
    }
    return total;
}

void contest_hold(const Contest *contest, double stretch) {
    const double least_doubt = CONTEST_LEAST_DOUBT * (1 - 1 / (double)contest->count);
    for (int step = 0; find_doubts(contest, stretch) < least_doubt && step < MAX_WIDENINGS;
         step++) {
        stretch *= WIDENING_STEP;
    }
    auto_normalise(contest->doubts, contest->count);
}
