/* The split with the largest two-sample z, judged by Chernoff's bound under the series' own
 * distribution: near a ceiling, or with a long tail, a large z alone is common. */
#include "common/estimate/findings/change_point.h"

#include "common/estimate/findings/constants.h"
#include "common/linalg/wide.h"

#include <math.h>
#include <stdbool.h>

enum {
    TILT_STEPS = 30
};

/* `largest` falls, and its last drops out. */
static inline void rank_in(double *largest, size_t rank, double value) {
    for (size_t place = 0; place <= rank; place++) {
        const double smaller = value < largest[place] ? value : largest[place];
        largest[place] = value > largest[place] ? value : largest[place];
        value = smaller;
    }
}

WIDE_LOOPS void winsorise(double *values, size_t count) {
    const size_t share = count / WINSORISED_ONE_IN;
    const size_t rank = share < MOST_WINSORISED ? share : MOST_WINSORISED;
    double highest[MOST_WINSORISED + 1];
    double lowest[MOST_WINSORISED + 1]; /* negated */
    for (size_t place = 0; place <= rank; place++) {
        highest[place] = lowest[place] = -INFINITY;
    }
    double high = -INFINITY;
    double low = INFINITY;
    for (size_t index = 0; index < count; index++) {
        if (values[index] > high || values[index] < low) {
            rank_in(highest, rank, values[index]);
            rank_in(lowest, rank, -values[index]);
            high = highest[rank];
            low = -lowest[rank];
        }
    }
    for (size_t index = 0; index < count; index++) {
        const double capped = values[index] > high ? high : values[index];
        values[index] = capped < low ? low : capped;
    }
}

static double mean_of(const double *values, size_t count) {
    double sum = 0;
    for (size_t index = 0; index < count; index++) {
        sum += values[index] - values[0];
    }
    return values[0] + sum / (double)count;
}

static double deviation_of(const double *values, size_t count, double mean) {
    double squares = 0;
    for (size_t index = 0; index < count; index++) {
        squares += (values[index] - mean) * (values[index] - mean);
    }
    return sqrt(squares / (double)count);
}

/* Cramér's rate, sup over t of t·shift − ln E exp(t·x), for values of mean 0 and deviation 1. Every
 * t gives a valid bound, so Newton's steps need not converge. */
static double rate_of(const double *values, size_t count, double shift) {
    double tilt = 0;
    double best = 0;
    for (int step = 0; step < TILT_STEPS; step++) {
        double sums[3] = {0};
        for (size_t index = 0; index < count; index++) {
            const double excess = values[index] - shift;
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

/* Whether some split's z², times the variance, comes near `bar`. Few series have one. */
static bool has_split_beyond(const double *values, size_t count, double mean, double bar) {
    const double n = (double)count;
    const double near = (1 - 1e-6) * bar / n;
    double sum = 0;
    bool has_split = false;
    for (size_t before = 1; before + LEAST_DRIFT_REWARDS <= count; before++) {
        sum += values[before - 1] - mean;
        has_split |= sum * sum > near * (double)before * (n - (double)before);
    }
    return has_split;
}

ChangePoint change_point_find(double *leads, const double *baselines, size_t count, double bar) {
    ChangePoint found = {0};
    if (count < 2 * (size_t)LEAST_DRIFT_REWARDS) {
        return found;
    }
    winsorise(leads, count);
    const double mean = mean_of(leads, count);
    const double deviation = deviation_of(leads, count, mean);
    if (!(deviation > 0)) {
        return found;
    }
    if (!has_split_beyond(leads, count, mean, bar * deviation * deviation)) {
        return found;
    }
    const double common_mean = mean_of(baselines, count);
    const double common_deviation = deviation_of(baselines, count, common_mean) / deviation;
    const double n = (double)count;
    double sum = 0;
    double common_sum = 0;
    double strongest = bar; /* z² */
    double change = 0;
    for (size_t before = 1; before <= count; before++) {
        leads[before - 1] = (leads[before - 1] - mean) / deviation;
        sum += leads[before - 1];
        common_sum += (baselines[before - 1] - common_mean) / deviation;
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
    found.evidence = after * rate_of(leads, count, change * before / n) +
                     before * rate_of(leads, count, -change * after / n) - log(log(n));
    return found;
}
