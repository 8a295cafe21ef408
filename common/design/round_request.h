/* What a caller asks of one round, and what it is told. */
#ifndef BLINDPICK_DESIGN_ROUND_REQUEST_H
#define BLINDPICK_DESIGN_ROUND_REQUEST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    const bool *available; /* one an arm, or NULL for all. Retired arms are never chosen. */
    /* One an arm, or NULL for none. An arm whose pulls have reached its limit is, to the last bit
     * of the choice, an arm that is not available. */
    const uint32_t *pull_limits;
    const uint32_t *taken; /* arms that already have this task, each once */
    size_t taken_count;
    size_t arms_per_task; /* how many will have it in the end; 0 means 1 */
    bool is_offer;        /* `offered` comes asking: choose it or decline */
    uint32_t offered;
    /* Offers declined since the last round. The log does not record them, and the longer the run,
     * the less choosy the schedule: this is what keeps absent arms from stalling the others. */
    uint64_t declines;
    const double *kernel; /* with a kernel every round: arm_count x dimension */
    bool skips_dual;      /* only the arm is wanted, so the choice's `dual` may hold anything */
} RoundRequest;

typedef struct {
    bool declined;
    uint32_t arm;
    const double *dual; /* log_dual_width of them; the scheduler's, until its next call */
    /* Likewise, for an offer to a schedule that follows weights: one for each arm of the log. */
    const double *weights;
    /* Not 0 where the arm's place in the queue of those weights alone decided the offer. Below so
     * many declines, any arm ahead of a taken one is taken, and any behind a declined one declined.
     */
    uint64_t queue_holds_until;
} Choice;

#endif
