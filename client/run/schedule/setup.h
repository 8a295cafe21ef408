/* Finds the run's experiment: resumes it, creates it, or joins one that the platform created. */
#ifndef BLINDPICK_SCHEDULE_SETUP_H
#define BLINDPICK_SCHEDULE_SETUP_H

#include "client/run/folder/state.h"
#include "client/run/schedule/terms.h"

/* Start from {0}. */
typedef struct {
    ScheduleCopy schedule;
    Terms terms;          /* which that schedule has met, and its further entries must */
    bool *wanted;         /* by arm: the request chooses among it */
    bool is_drawn_ahead;  /* an earlier sitting drew all rounds, so the sampler was not contacted */
    bool is_new_to_state; /* the journal's trials were not drawn in this experiment */
} Setup;

/* `input` is what the request's files hold; it has no arms where the request gives none. Where the
 * run created the experiment, its arms and prices are brought up to date. On success the
 * recommender has the schedule. */
bool setup_experiment(Setup *setup, RunRequest *request, const ExperimentInput *input, State *state,
                      Error *error);

void setup_free(Setup *setup);

#endif
