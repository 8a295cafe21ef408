/* The split with the largest two-sample z, judged by Chernoff's bound under the series' own
 * distribution: near a ceiling, or with a long tail, a large z alone is common. */
#include "common/estimate/findings/change_point.h"

#include "common/linalg/wide.h"

#include <math.h>
#include <stdbool.h>

enum {
    TILT_STEPS = 30
};

typedef struct {
    const int32_t *values;
    size_t count;
    double mean;
    double deviation;
} LeadSeries;

/* Moves the few most extreme values at each end in to the next one. Each pass goes one distinct
 * value inward, and has no branch. */
WIDE_LOOPS static void winsorise(int32_t *values, size_t count) {
    const size_t rank = winsorised_count(count);
    int32_t high = INT32_MAX;
    int32_t low = INT32_MIN;
    for (size_t pass = 0; pass <= rank; pass++) {
        int32_t next_high = INT32_MIN;
        int32_t next_low = INT32_MAX;
        uint32_t above = 0;
        uint32_t below = 0;
        for (size_t index = 0; index < count; index++) {
            const int32_t value = values[index];
            const int32_t is_above = -(value >= high);
            const int32_t is_below = -(value <= low);
            const int32_t under = (value & ~is_above) | (INT32_MIN & is_above);
            const int32_t over = (value & ~is_below) | (INT32_MAX & is_below);
            next_high = under > next_high ? under : next_high;
            next_low = over < next_low ? over : next_low;
            above -= (uint32_t)is_above;
            below -= (uint32_t)is_below;
        }
        high = above > rank ? high : next_high;
        low = below > rank ? low : next_low;
    }
    for (size_t index = 0; index < count; index++) {
        const int32_t capped = values[index] > high ? high : values[index];
        values[index] = capped < low ? low : capped;
    }
}

WIDE_LOOPS static LeadSeries series_of(const int32_t *values, size_t count) {
    /* Whole numbers may be added in any order, and so many at once. A square is split in two. */
    int64_t sum = 0;
    uint64_t upper = 0;
    uint64_t lower = 0;
    for (size_t index = 0; index < count; index++) {
        const int32_t step = values[index] - values[0];
        const uint64_t square = (uint64_t)((int64_t)step * step);
        sum += step;
        upper += square >> 32;
        lower += square & UINT32_MAX;
    }
    const double squares = 0x1p32 * (double)upper + (double)lower;
    const double offset = (double)sum / (double)count;
    return (LeadSeries){values, count, values[0] + offset,
                        sqrt(fmax(squares / (double)count - offset * offset, 0))};
}

/* Cramér's rate, sup over t of t·shift − ln E exp(t·x), for the standardised values. Every
 * t gives a valid bound, so Newton's steps need not converge. */
static double rate_of(const LeadSeries *series, double shift) {
    const size_t count = series->count;
    double tilt = 0;
    double best = 0;
    for (int step = 0; step < TILT_STEPS; step++) {
        double sums[3] = {0};
        for (size_t index = 0; index < count; index++) {
            const double excess =
                (series->values[index] - series->mean) / series->deviation - shift;
            const double weight = exp(tilt * excess);
            sums[0] += weight;
            sums[1] += weight * excess;
            sums[2] += weight * excess * excess;
        }
        const double rate = -log(sums[0] / (double)count);
        if (step > 0 && !(rate > best * (1 + 1e-3))) {
            return fmax(best, rate);
        }
        best = rate;
        tilt -= sums[1] / sums[2];
    }
    return best;
}

/* What remains of a change in the leads once a sensitivity from 0 to MOST_SENSITIVITY to the
 * baseline's move is allowed for. */
static double unexplained(double change, double common_move, double common_error) {
    const double move = fmax(fabs(common_move) - COMMON_MOVE_ERRORS * common_error, 0);
    const double slack = change * common_move > 0 ? (MOST_SENSITIVITY - 1) * move : move;
    return copysign(fmax(fabs(change) - slack, 0), change);
}

/* Whether some split's z² comes near `bar`. Few series have one. */
static bool has_split_beyond(const LeadSeries *series, double bar) {
    const double n = (double)series->count;
    const double near = (1 - 1e-6) * bar * series->deviation * series->deviation / n;
    double sum = 0;
    double before = 0;
    for (size_t index = 0; index + LEAST_DRIFT_REWARDS < series->count; index++) {
        sum += series->values[index] - series->mean;
        before++;
        if (sum * sum > near * before * (n - before) && before >= LEAST_DRIFT_REWARDS) {
            return true;
        }
    }
    return false;
}

ChangePoint change_point_find(int32_t *leads, const int32_t *baselines, size_t count, double bar) {
    ChangePoint found = {0};
    if (count < 2 * (size_t)LEAST_DRIFT_REWARDS) {
        return found;
    }
    winsorise(leads, count);
    const LeadSeries own = series_of(leads, count);
    if (!(own.deviation > 0) || !has_split_beyond(&own, bar)) {
        return found;
    }
    const LeadSeries common = baselines == NULL ? (LeadSeries){0} : series_of(baselines, count);
    const double common_deviation = common.deviation / own.deviation;
    const double n = (double)count;
    double sum = 0;
    double common_sum = 0;
    double strongest = bar; /* z² */
    double change = 0;
    for (size_t before = 1; before <= count; before++) {
        sum += (leads[before - 1] - own.mean) / own.deviation;
        common_sum += baselines == NULL ? 0 : (baselines[before - 1] - common.mean) / own.deviation;
        const double pairs = (double)before * (n - (double)before);
        if (before < LEAST_DRIFT_REWARDS || count - before < LEAST_DRIFT_REWARDS ||
            sum * sum * n <= strongest * pairs) {
            continue;
        }
        const double variance = n / pairs;
        const double here =
            unexplained(-sum * variance, -common_sum * variance, common_deviation * sqrt(variance));
        if (fabs(here) >= LEAST_DRIFT && here * here > strongest * variance) {
            strongest = here * here / variance;
            change = here;
            found.before = before;
        }
    }
    if (found.before == 0) {
        return found;
    }
    const double before = (double)found.before;
    const double after = n - before;
    /* The splits amount to about ln n independent tries. */
    found.evidence = after * rate_of(&own, change * before / n) +
                     before * rate_of(&own, -change * after / n) - log(log(n));
    return found;
}
