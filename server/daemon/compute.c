#include "server/daemon/compute.h"

#include "common/base/clock.h"
#include "common/base/work.h"
#include "server/daemon/compute_queue.h"
#include "server/daemon/thread.h"
#include "server/http/caller.h"
#include "server/store/store.h"

#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <xxhash.h>

enum {
    STACK_BYTES = 8 << 20,
    NICENESS = 10,
    LONG_SLICE_NANOSECONDS = 20000000
};

/* Work that takes longer than this is not a small request's. */
static const double QUICK_SECONDS = 0.001;
/* How often such work offers its core to others. */
static const double OFFER_SECONDS = 0.0001;
/* How often a request that waits to start looks whether its caller is still there. */
static const double IDLE_LOOK_SECONDS = 0.25;

typedef struct {
    ComputeWork work;
    void *context;
    Error *error;
    bool succeeded;
    ComputeTicket ticket;
    _Atomic pid_t thread; /* 0 until it has started */
    atomic_bool is_lowered;
    double next_offer;
    atomic_bool is_dropped;
    Error why_dropped;
} ComputeJob;

size_t compute_most_at_once(void) {
    return queue_most_running();
}

/* The kernel may leave a small request waiting behind this thread until its next tick. After each
 * offer the thread runs for as long as the offer cost it, so a busy machine cannot starve it. */
static void offer_core(ComputeJob *job) {
    const double before = clock_seconds();
    if (before >= job->next_offer) {
        sched_yield();
        const double after = clock_seconds();
        job->next_offer = after + (after - before) + OFFER_SECONDS;
    }
}

static bool supervise(void *context, Error *error) {
    ComputeJob *const job = context;
    if (job->is_lowered) {
        offer_core(job);
    }
    ticket_make_way(&job->ticket);
    if (job->is_dropped) {
        *error = job->why_dropped;
        return false;
    }
    return true;
}

static void *run_job(void *argument) {
    ComputeJob *const job = argument;
    job->thread = gettid();
    work_supervise(supervise, job);
    job->succeeded = job->work(job->context, job->error);
    ticket_leave(&job->ticket);
    return NULL;
}

/* A thread cannot get its priority back, which is why each job has its own. Since Linux 6.12, a
 * thread that asks for long slices also gives up its core the moment that an ordinary one wakes.
 * glibc has sched_setattr only from 2.41. */
static void lower_priority(pid_t thread) {
    const struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime, deadline, period;
    } attributes = {.size = sizeof attributes,
                    .policy = SCHED_OTHER,
                    .nice = getpriority(PRIO_PROCESS, 0) + NICENESS,
                    .runtime = LONG_SLICE_NANOSECONDS};
    syscall(SYS_sched_setattr, thread, &attributes, 0);
}

/* Reads queue apart from writes, so that no answer holds up an import or shows in its timing. */
static uint64_t share_of(const Caller *caller) {
    return XXH3_64bits_withSeed(caller->experiment, strlen(caller->experiment), caller->only_reads);
}

static bool await_start(ComputeJob *job, const Caller *caller, Error *error) {
    bool may_start = ticket_await(&job->ticket, TICKET_RUNNING, QUICK_SECONDS);
    while (caller_wants_reply(caller, error)) {
        if (may_start) {
            return true;
        }
        store_pause();
        may_start = ticket_await(&job->ticket, TICKET_RUNNING, IDLE_LOOK_SECONDS);
    }
    return false;
}

static void await_end(ComputeJob *job, const Caller *caller) {
    do {
        if (ticket_await(&job->ticket, TICKET_LEFT, QUICK_SECONDS)) {
            return;
        }
    } while (job->thread == 0);
    lower_priority(job->thread);
    job->is_lowered = true;
    uint64_t answered = callers_answered();
    while (!ticket_await(&job->ticket, TICKET_LEFT, QUEUE_SLICE_SECONDS)) {
        store_pause();
        if (!job->is_dropped && !caller_wants_reply(caller, &job->why_dropped)) {
            job->is_dropped = true;
        }
        const uint64_t before = answered;
        answered = callers_answered();
        ticket_end_slice(&job->ticket, job->is_dropped, answered > before);
    }
}

bool compute_run(ComputeWork work, void *context, Error *error) {
    const Caller *const caller = caller_of_thread();
    ComputeJob job = {.work = work, .context = context, .error = error};
    ticket_join(&job.ticket, share_of(caller));
    pthread_t thread;
    if (await_start(&job, caller, error) &&
        (thread_start(&thread, run_job, &job, STACK_BYTES) ||
         FAIL(error, ERROR_BUSY, "no thread is to be had for the computation"))) {
        await_end(&job, caller);
        pthread_join(thread, NULL);
    } else {
        ticket_leave(&job.ticket);
    }
    ticket_free(&job.ticket);
    return job.succeeded;
}
