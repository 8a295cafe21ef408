/* One run of the user's command. A guard process minds each, so its time-out holds and its result
 * reaches the journal whatever becomes of this process. Nothing that it starts outlives it. */
#ifndef BLINDPICK_TRIALS_JOB_H
#define BLINDPICK_TRIALS_JOB_H

#include "client/run/folder/journal.h"
#include "common/schedule/settings.h"

#include <sys/types.h>

typedef struct {
    char *const *words; /* with {arm} and {task} still in them; ends with NULL */
    double timeout;
    bool prints_answer;        /* in place of a score */
    const char *output_folder; /* keeps what failed trials printed */
    const Journal *journal;
    const Settings *settings; /* of the experiment, for the range of a score */
} TrialCommand;

typedef enum {
    JOB_RUNNING,
    JOB_ENDED, /* its outcome is in the journal */
    JOB_BROKEN /* the command could not be started, or the journal not written */
} JobState;

typedef struct {
    pid_t guard; /* 0 for an idle job */
    Trial trial;
    struct JobReport *report; /* private: memory shared with the guard */
} TrialJob;

bool job_start(TrialJob *job, const TrialCommand *command, const Trial *trial, Error *error);

/* Does not wait. Unless the job is still running it fills `outcome`, and is then idle. */
JobState job_poll(TrialJob *job, const TrialCommand *command, TrialOutcome *outcome, Error *error);

/* Has the command and all that it started killed. The job must still be polled. */
void job_abandon(const TrialJob *job);

#endif
