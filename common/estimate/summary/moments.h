/* A summary of some values, found in one pass. */
#ifndef BLINDPICK_SUMMARY_MOMENTS_H
#define BLINDPICK_SUMMARY_MOMENTS_H

#include <stddef.h>

/* All zero without values. Equal values have that very mean, and no scatter. */
typedef struct {
    size_t count;
    double mean;
    double scatter; /* Σ(value − mean)² */
    double lowest;
    double highest;
    /* private: the first value. Until moments_end, `mean` and `scatter` are sums about it, so that
     * a large level rounds nothing away. */
    double origin;
} Moments;

/* Start from {0}, add the values, and end once. */
static inline void moments_add(Moments *moments, double value) {
    if (moments->count++ == 0) {
        moments->origin = moments->lowest = moments->highest = value;
    }
    const double step = value - moments->origin;
    moments->mean += step;
    moments->scatter += step * step;
    moments->lowest = moments->lowest < value ? moments->lowest : value;
    moments->highest = moments->highest > value ? moments->highest : value;
}

/* Ends each of `count` parts, and returns the summary of all their values together. */
Moments moments_end(Moments *parts, size_t count);

/* Adds the values of `part` to `whole`, which may be {0}. Both count as ended. */
void moments_merge(Moments *whole, const Moments *part);

#endif
