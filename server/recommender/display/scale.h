/* The size of an answer's numbers. It is taken from the contenders, so that a hopeless arm changes
 * neither the digits, nor the axis, nor the starting gap. */
#ifndef BLINDPICK_DISPLAY_SCALE_H
#define BLINDPICK_DISPLAY_SCALE_H

#include "common/estimate/answer.h"

enum {
    /* It reads this many rows of the ranking past the picks. */
    SCALE_EXTRA_ROWS = 10
};

typedef struct {
    double low; /* with `high`, which is above it, where the contenders lie */
    double high;
    int decimals;        /* of a score */
    int price_digits;    /* significant ones, enough to tell the leading arms' prices apart */
    double starting_gap; /* to show a chance for, until the reader chooses one */
} DisplayScale;

DisplayScale display_scale_of(const Recommendation *answer);

#endif
