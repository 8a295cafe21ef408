/* Order statistics. Each function reorders the values that it is given, which must not be NaN. */
#ifndef BLINDPICK_BASE_ORDER_H
#define BLINDPICK_BASE_ORDER_H

#include <stddef.h>

/* The value with `place` others above it. Those then stand before it. place < count. */
double order_nth_largest(double *values, size_t count, size_t place);

/* How many of `count` values lie beyond the lowest decile, and beyond the highest. */
size_t order_decile(size_t count);

/* How many of them on each side are too rare to count as a regular outcome, where they are a sample
 * of `all`. It is at most a decile. */
size_t order_rare(size_t count, size_t all);

/* In inner ranges. For normal values that is 6.4 deviations from the mean. A judgement. */
static const double FENCE_REACH = 2;

/* Where most values lie, and Tukey's fences about that. */
typedef struct {
    double median;
    double inner_low; /* the lowest and highest decile, or further out until they differ */
    double inner_high;
    double low;
    double high;
    /* A value further than this from the median is wild: far beyond all the rest, not merely the
     * end of a long tail. INFINITY where none is. */
    double wild_distance;
} Fences;

/* Overwrites the values. count >= 1. */
Fences order_fences(double *values, size_t count);

/* For qsort, of doubles. */
int order_largest_first(const void *left, const void *right);

static inline double fences_clip(const Fences *fences, double value) {
    return value < fences->low ? fences->low : (value > fences->high ? fences->high : value);
}

#endif
