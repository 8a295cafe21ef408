/* Runs trials until there is a reason to stop, and keeps the recommender up to date. */
#ifndef BLINDPICK_CLIENT_RUN_LOOP_H
#define BLINDPICK_CLIENT_RUN_LOOP_H

#include "client/run/ledger.h"
#include "client/run/trials/trial_queue.h"

typedef enum {
    ENDED_BY_BUDGET,
    ENDED_BY_SPEND,
    ENDED_BY_TOLERANCE,
    ENDED_BY_TASKS,   /* every arm has had every task */
    ENDED_BY_SAMPLER, /* the experiment is stopped, or its own budget is spent */
    ENDED_BY_RATE_LIMIT,
    ENDED_BY_FAILURES,
    ENDED_BY_SIGNAL
} Ending;

typedef struct {
    Ending ending;
    size_t failed_in_a_row;
} LoopResult;

/* With its own daemons it draws rounds as it needs them, and with --steer stage by stage. Otherwise
 * it never contacts the sampler. When it returns, in any way, no trial is running. */
bool loop_run(Ledger *ledger, TrialQueue *queue, LoopResult *result, Error *error);

#endif
