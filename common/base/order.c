#include "common/base/order.h"

#include <math.h>
#include <stdlib.h>

/* Wild values are this many times as far from the median as the next, and as the fences are. Normal
 * and log-normal samples next to never have such a gap. A judgement. */
static const double WILD_GAP = 5;

enum {
    DECILES = 10,
    /* Among fewer values, none can be told to be out of line. */
    LEAST_FOR_FENCES = 5
};

/* Hoare's selection. */
double order_nth_largest(double *values, size_t count, size_t place) {
    const ptrdiff_t wanted = (ptrdiff_t)place;
    for (ptrdiff_t low = 0, high = (ptrdiff_t)count - 1; low < high;) {
        const double pivot = values[wanted];
        ptrdiff_t left = low;
        ptrdiff_t right = high;
        while (left <= right) {
            while (values[left] > pivot) {
                left++;
            }
            while (values[right] < pivot) {
                right--;
            }
            if (left <= right) {
                const double value = values[left];
                values[left++] = values[right];
                values[right--] = value;
            }
        }
        low = right < wanted ? left : low;
        high = wanted < left ? right : high;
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
