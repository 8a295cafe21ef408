/* Which trial starts next. Due rounds are let in by their order, and then wait for their arm: for a
 * limit on jobs, or for a provider that has asked for patience. Others go on meanwhile, but the
 * waiting ones keep their part of the budget. */
#ifndef BLINDPICK_TRIALS_TRIAL_QUEUE_H
#define BLINDPICK_TRIALS_TRIAL_QUEUE_H

#include "client/run/schedule/plan.h"

enum {
    MOST_WAITING_TRIALS = 4096
};

typedef struct {
    size_t running;
    double not_before;    /* on clock_seconds */
    double last_wait;     /* 0 unless its last answer was the exit status 75 */
    double refused_since; /* the first of those in a row */
    bool is_given_up;
} ArmPace;

typedef struct {
    bool *members; /* by arm */
    uint64_t most;
    size_t running;
} JobGroup;

/* Trials are slots of the plan, by their place. */
typedef struct {
    const Plan *plan;
    const Pacing *pacing;
    uint32_t waiting[MOST_WAITING_TRIALS + MOST_JOBS];
    size_t waiting_count;
    ArmPace *arms;
    /* private */
    JobGroup groups[OPTION_MOST_REPEATS];
    size_t next_early;
    size_t next_late;
} TrialQueue;

/* Release the queue also after a failure. */
bool trial_queue_open(TrialQueue *queue, const Plan *plan, const Pacing *pacing, Error *error);

/* The next due slot that has not been let in, or NO_INDEX. */
uint32_t trial_queue_peek(TrialQueue *queue);

/* Lets that slot in. There must be fewer than MOST_WAITING_TRIALS. */
void trial_queue_admit(TrialQueue *queue, uint32_t slot);

/* The first waiting slot whose arm is free, or NO_INDEX. */
uint32_t trial_queue_find_ready(const TrialQueue *queue);

/* Whether letting more in can lead to a start. */
bool trial_queue_has_free_arm(const TrialQueue *queue);

void trial_queue_start(TrialQueue *queue, uint32_t slot);
void trial_queue_finish(TrialQueue *queue, uint32_t slot);

/* In place of finishing: the slot waits again, and its arm for longer each time. */
void trial_queue_defer(TrialQueue *queue, uint32_t slot, double started);

/* Seconds until an arm's wait is over that has a waiting trial; INFINITY if there is none. */
double trial_queue_next_wait(const TrialQueue *queue);

void trial_queue_free(TrialQueue *queue);

#endif
