/* Lets an answer read an experiment's log outside the experiment's turn. Nothing is copied unless
 * the log is to change while a lease is out: then the experiment goes on with a copy. */
#ifndef BLINDPICK_ANSWER_LOG_LEASE_H
#define BLINDPICK_ANSWER_LOG_LEASE_H

#include "common/schedule/log.h"

typedef struct LogLease LogLease;

/* In the log's turn. `*kept` is the owner's share in its leases, and starts as NULL. */
LogLease *log_lease_take(const ScheduleLog *log, LogLease **kept, Error *error);

/* On any thread. The log stays as it was until the lease is returned, which takes NULL. */
const ScheduleLog *log_lease_log(const LogLease *lease);
void log_lease_return(LogLease *lease);

/* The owner calls this before every change to its log. On failure nothing has changed. */
bool log_lease_reclaim(ScheduleLog *log, LogLease **kept, Error *error);

/* The owner's log_free. */
void log_lease_abandon(ScheduleLog *log, LogLease *kept);

#endif
