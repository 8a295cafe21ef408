/* Chooses the arm of the next round.
 *
 * The choice depends on the log and the request alone. A Scheduler only remembers work: it catches
 * up with the log on each call, and a new one gives the same answers as one that saw every entry.
 * Use it with one log, from one thread at a time. After a failure it is still usable. */
#ifndef BLINDPICK_DESIGN_SCHEDULER_H
#define BLINDPICK_DESIGN_SCHEDULER_H

#include "common/design/round_request.h"
#include "common/schedule/log.h"

/* Recorded with each round, so that an audit knows whether it has the method that chose it. Raise
 * it in a release that answers any log and request with another arm. 0 stands for no record. */
enum {
    SCHEDULER_METHOD_VERSION = 3
};

typedef struct Scheduler Scheduler;

Scheduler *scheduler_new(Error *error);
void scheduler_free(Scheduler *scheduler); /* takes NULL */
size_t scheduler_memory(const Scheduler *scheduler);

/* Plans for the arms as they now are, and refuses a schedule that cannot work with these settings.
 * The other calls do this themselves when they need to. */
bool scheduler_prepare(Scheduler *scheduler, const ScheduleLog *log, Error *error);

/* The caller then appends the round. Fails with ERROR_NO_ARM_AVAILABLE where the request leaves no
 * arm that this schedule uses, and ERROR_UNSUPPORTED where the schedule cannot honour a field. */
bool scheduler_choose(Scheduler *scheduler, const ScheduleLog *log, const RoundRequest *request,
                      Choice *choice, Error *error);

/* The same, but wherever another CPU's rounding could have tipped the choice, it tips toward `arm`.
 * Exact ties are settled as ever, since every CPU settles them alike. */
bool scheduler_choose_leaning(Scheduler *scheduler, const ScheduleLog *log,
                              const RoundRequest *request, uint32_t arm, Choice *choice,
                              Error *error);

/* What choosing `rounds` rounds with requests like this one takes, in the unit of
 * LIMIT_REQUEST_WORK. */
bool scheduler_estimate_work(Scheduler *scheduler, const ScheduleLog *log,
                             const RoundRequest *request, size_t rounds, double *work,
                             Error *error);

/* Call once before choosing `rounds` rounds with requests like this one. ERROR_OVER_LIMIT where
 * that would take too long, which only `available`, `arms_per_task` or a very wide kernel can
 * cause. */
bool scheduler_check_work(Scheduler *scheduler, const ScheduleLog *log, const RoundRequest *request,
                          size_t rounds, Error *error);

/* The rank in a DesignReport, without solving for the design. */
bool scheduler_rank(Scheduler *scheduler, const ScheduleLog *log, size_t *rank, Error *error);

/* The long-run allocation over the active arms. */
typedef struct {
    size_t rank;
    double *weights;     /* one an arm, summing to 1; the caller frees it */
    double max_variance; /* max uᵀM⁻¹u over active arms; INFINITY where one cannot be estimated */
} DesignReport;

bool scheduler_design(Scheduler *scheduler, const ScheduleLog *log, DesignReport *report,
                      Error *error);

#endif
