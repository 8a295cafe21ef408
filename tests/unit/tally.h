/* The mean, standard error and maximum of non-negative measurements. Zeroed at first. */
#ifndef BLINDPICK_TESTS_TALLY_H
#define BLINDPICK_TESTS_TALLY_H

#include <math.h>

typedef struct {
    double count;
    double sum;
    double squares;
    double largest;
} Tally;

static inline void tally_add(Tally *tally, double value) {
    tally->count++;
    tally->sum += value;
    tally->squares += value * value;
    tally->largest = fmax(tally->largest, value);
}

static inline double tally_mean(const Tally *tally) {
    return tally->sum / tally->count;
}

static inline double tally_error(const Tally *tally) {
    const double mean = tally_mean(tally);
    return sqrt(fmax(0, tally->squares / tally->count - mean * mean) / (tally->count - 1));
}

#endif
