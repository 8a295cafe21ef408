/* Looks for one change in the level of a series, beyond what its baseline did. */
#ifndef BLINDPICK_ESTIMATE_FINDINGS_CHANGE_POINT_H
#define BLINDPICK_ESTIMATE_FINDINGS_CHANGE_POINT_H

#include "common/estimate/findings/constants.h"

#include <stddef.h>
#include <stdint.h>

typedef struct {
    size_t before;   /* how many values precede the change */
    double evidence; /* −ln of a bound on the chance of so large a change anywhere; 0 for none */
} ChangePoint;

/* `leads` are an arm's rewards less their `baselines`, in order of time, in any unit that keeps
 * them under 2³⁰. It overwrites the leads. With NULL for the baselines, no change is put down to
 * them. Evidence that cannot reach `bar` may be given as 0. */
ChangePoint change_point_find(int32_t *leads, const int32_t *baselines, size_t count, double bar);

/* How many of `count` values are moved in at each end. */
static inline size_t winsorised_count(size_t count) {
    const size_t share = count / WINSORISED_ONE_IN;
    return share < MOST_WINSORISED ? share : MOST_WINSORISED;
}

#endif
