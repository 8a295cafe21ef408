/* The mean of some runs' values, and its standard error. Start from {0}. */
#ifndef BLINDPICK_REPLAY_TALLY_H
#define BLINDPICK_REPLAY_TALLY_H

#include <math.h>

typedef struct {
    double count;
    double mean;
    double scatter;
} Tally;

/* NaN is left out. */
static inline void tally_add(Tally *tally, double value) {
    if (!isnan(value)) {
        const double step = value - tally->mean;
        tally->mean += step / ++tally->count;
        tally->scatter += step * (value - tally->mean);
    }
}

static inline double tally_mean(const Tally *tally) {
    return tally->count > 0 ? tally->mean : NAN;
}

static inline double tally_error(const Tally *tally) {
    return tally->count > 1 ? sqrt(tally->scatter / (tally->count - 1) / tally->count) : NAN;
}

#endif
