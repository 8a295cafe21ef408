/* What a method sees in one call, and keeps no pointer into. */
#ifndef BLINDPICK_DESIGN_SITUATION_H
#define BLINDPICK_DESIGN_SITUATION_H

#include "common/design/pool.h"
#include "common/design/round_request.h"
#include "common/linalg/row_space.h"

/* How far, relatively, CPUs may differ in a score that they work out. It is less than the distance
 * within which scores are tied, so it moves the edge of a tie and never breaks one. */
#define ROUNDING_ALLOWANCE 5e-10

/* No pool is empty. */
typedef struct {
    const ScheduleLog *log;
    const Pool *active;
    /* A row for every arm: fixed features, this round's kernel, or for /design the mean kernel. The
     * width is 0 for unrelated arms. */
    Rows features;
    const RowSpace *space; /* of the active rows; NULL for a round that brings its own kernel */
    bool may_drop;         /* for planning: arms may later be dropped from this plan */

    /* The rest is for choosing. At least one arm of the pool is free; an offered arm is one. */
    const RoundRequest *request;
    const Pool *pool;     /* `active` itself unless the request leaves an active arm out */
    const bool *is_taken; /* one an arm */
    uint64_t releases;    /* it grows whenever an arm ceases to be taken */
    const bool
        *is_full;      /* one an arm. Only a method that `passes_over_full` has such in its pool. */
    bool takes_all;    /* the task goes to several arms, and needs every one that is free */
    uint32_t favoured; /* the arm that gets the benefit of rounding, or NO_INDEX */
} Situation;

static inline size_t live_pulls(const ScheduleLog *log) {
    return log->round_count - log->voided_count;
}

static inline bool situation_is_free(const Situation *situation, uint32_t arm) {
    return situation->pool->positions[arm] != NO_INDEX && !situation->is_taken[arm] &&
           !situation->is_full[arm];
}

static inline bool situation_has_teams(const Situation *situation) {
    return situation->request->arms_per_task > 1;
}

/* The arm's place in the seeded order that settles ties. */
uint32_t situation_tie_order(const Situation *situation, uint32_t arm);

/* In [0, 1), and drawn anew for each pull of each arm. Where tasks are shared, a method holds the
 * arm back by that part of one of its pulls. Rules that depend on the pulls alone fall into cycles,
 * which would team up the same arms for ever and never compare one team with another. */
double situation_stagger(const Situation *situation, uint32_t arm);

/* Around 1, and fixed by the seed. On a pool it scales how much the arm is wanted, so that
 * experiments which know the same of their arms do not all begin with the same ones. */
double situation_liking(const Situation *situation, uint32_t arm);

/* Of `arms`, the first that is not taken and whose gain ties with the largest of those, or NO_INDEX
 * where none gains. A gain is a leverage, or like one. The gains are overwritten. */
uint32_t situation_best_arm(const Situation *situation, const uint32_t *arms, double *gains,
                            size_t count);

#endif
