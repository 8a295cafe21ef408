/* Runs a request's heavy work on a thread of its own, and waits for it. Every call into design/ or
 * estimate/ that computes goes through here. Work must not call the store or compute_run.
 *
 * Work starts at once and at full priority, so a small request is as quick beside large ones as
 * alone. Work that goes on loses its priority, and then takes turns with the other experiments'
 * wherever it calls work_is_wanted. After one slice of the queue, the request gives back its
 * connection to the database. */
#ifndef BLINDPICK_DAEMON_COMPUTE_H
#define BLINDPICK_DAEMON_COMPUTE_H

#include "common/base/error.h"

typedef bool (*ComputeWork)(void *context, Error *error);

/* For a handler's thread. It fails with ERROR_BUSY once the result is no longer wanted. */
bool compute_run(ComputeWork work, void *context, Error *error);

/* The most computations that run at one moment, and so the most callers inside OpenBLAS. */
size_t compute_most_at_once(void);

#endif
