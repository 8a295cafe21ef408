#include "common/base/order.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

/* Wild values are this many times as far from the median as the next, and as the fences are. Normal
 * and log-normal samples next to never have such a gap. A judgement. */
static const double WILD_GAP = 5;
/* So many values, times the root of their number, are rare. A judgement. */
static const double RARE_VALUES = 0.25;

enum {
    DECILES = 10,
    /* Among fewer values, none can be told to be out of line. */
    LEAST_FOR_FENCES = 5
};

/* Moves those above the pivot to the front, or those not below it, and counts them. It has no
 * branch on a value, which would be a coin toss. */
static inline size_t move_to_front(double *values, size_t count, double pivot, bool with_ties) {
    size_t moved = 0;
    for (size_t index = 0; index < count; index++) {
        const double value = values[index];
        values[index] = values[moved];
        values[moved] = value;
        moved += with_ties ? !(value < pivot) : value > pivot;
    }
    return moved;
}

static double middle_of(double a, double b, double c) {
    const double low = a < b ? a : b;
    const double high = a < b ? b : a;
    const double capped = high < c ? high : c;
    return low > capped ? low : capped;
}

/* Quickselect. Where few are above the pivot, many may be equal to it, and are set aside. */
double order_nth_largest(double *values, size_t count, size_t place) {
    while (count > 1) {
        const double pivot = middle_of(values[count / 4], values[count / 2], values[3 * count / 4]);
        size_t moved = move_to_front(values, count, pivot, false);
        if (place < moved) {
            count = moved;
            continue;
        }
        if (moved <= count / 8) {
            moved += move_to_front(values + moved, count - moved, pivot, true);
            if (place < moved) {
                break;
            }
        }
        values += moved;
        count -= moved;
        place -= moved;
    }
    return values[place];
}

int order_largest_first(const void *left, const void *right) {
    const double a = *(const double *)left;
    const double b = *(const double *)right;
    return (a < b) - (a > b);
}

static double wild_distance(const Fences *fences, double *values, size_t count) {
    size_t outside = 0;
    for (size_t index = 0; index < count; index++) {
        if (values[index] < fences->low || values[index] > fences->high) {
            values[outside++] = fabs(values[index] - fences->median);
        }
    }
    qsort(values, outside, sizeof *values, order_largest_first);
    /* A few values may agree closely by chance. */
    double next = (fences->high - fences->low) / 2 * fmax(1, 2 * DECILES / (double)count);
    for (size_t place = outside; place-- > 0;) {
        if (values[place] > WILD_GAP * next) {
            return WILD_GAP * next;
        }
        next = fmax(next, values[place]);
    }
    return INFINITY;
}

size_t order_decile(size_t count) {
    return count < DECILES ? count >= LEAST_FOR_FENCES : count / DECILES;
}

size_t order_rare(size_t count, size_t all) {
    return (size_t)fmin((double)order_decile(count),
                        ceil(RARE_VALUES * (double)count / sqrt((double)all)));
}

Fences order_fences(double *values, size_t count) {
    Fences fences = {.median = order_nth_largest(values, count, count / 2)};
    for (size_t beyond = order_decile(count);; beyond /= 2) {
        fences.inner_high = order_nth_largest(values, count, beyond);
        fences.inner_low = order_nth_largest(values, count, count - 1 - beyond);
        if (fences.inner_high > fences.inner_low || beyond == 0) {
            break;
        }
    }
    const double margin = FENCE_REACH * (fences.inner_high - fences.inner_low);
    fences.low = fences.inner_low - margin;
    fences.high = fences.inner_high + margin;
    fences.wild_distance = wild_distance(&fences, values, count);
    return fences;
}
