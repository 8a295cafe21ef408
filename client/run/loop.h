/* Drives the trial loop with the two daemons and the user's command, and says why it ended. */
#ifndef BLINDPICK_CLIENT_RUN_LOOP_H
#define BLINDPICK_CLIENT_RUN_LOOP_H

#include "client/run/sitting.h"
#include "client/run/trials/trial_queue.h"

typedef enum {
    ENDED_BY_BUDGET,
    ENDED_BY_SPEND,
    ENDED_BY_VERDICT,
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

/* Unless it steers, it never contacts another's sampler. When it returns, in any way, no trial is
 * running. */
bool loop_run(Sitting *sitting, TrialQueue *queue, LoopResult *result, Error *error);

#endif
