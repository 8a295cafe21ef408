/* Runs the rounds that are due, as many at a time as the pace and the money allow. */
#ifndef BLINDPICK_TRIALS_RUNNERS_H
#define BLINDPICK_TRIALS_RUNNERS_H

#include "client/run/status.h"
#include "client/run/trials/trial_queue.h"
#include "client/terminal/signals.h"
#include "common/trials/trial_loop.h"

typedef struct {
    TrialJob job;
    uint32_t slot;
    double started;
} Runner;

typedef struct {
    Sitting *sitting;
    TrialQueue *queue;
    TrialLimits limits;

    size_t failed_in_a_row;
    bool has_given_up; /* on account of those */
    bool is_short_of_money;

    /* private */
    Runner *items;
    size_t running;
    uint64_t last_number;
    RunStatus status;
    StopRequest heeded;
    size_t failures_shown;
    size_t waits_shown;
    bool has_shown_bad_cost;
} Runners;

bool runners_open(Runners *runners, Sitting *sitting, TrialQueue *queue, Error *error);

/* As `score` in TrialSteps. */
bool runners_score(Runners *runners, uint64_t results, bool waits, Scoring *scoring, Error *error);

/* Starts no trial, and waits for those that run, since they are being paid for. With `ok` false
 * it keeps the error that there is. */
bool runners_settle(Runners *runners, bool ok, Error *error);

/* Also after a failure to open. No trial may be running. */
void runners_close(Runners *runners);

#endif
