#include "server/recommender/answer/log_lease.h"

#include "common/base/memory.h"

#include <stdatomic.h>

struct LogLease {
    ScheduleLog log; /* its arrays are the last holder's to free */
    atomic_size_t holders;
};

LogLease *log_lease_take(const ScheduleLog *log, LogLease **kept, Error *error) {
    if (*kept == NULL) {
        *kept = memory_new(1, sizeof **kept, error);
        if (*kept == NULL) {
            return NULL;
        }
        (*kept)->log = *log;
        atomic_init(&(*kept)->holders, 1);
    }
    atomic_fetch_add(&(*kept)->holders, 1);
    return *kept;
}

const ScheduleLog *log_lease_log(const LogLease *lease) {
    return &lease->log;
}

void log_lease_return(LogLease *lease) {
    if (lease != NULL && atomic_fetch_sub(&lease->holders, 1) == 1) {
        log_free(&lease->log);
        free(lease);
    }
}

static bool copy_mean_kernel(const ScheduleLog *log, ScheduleLog *copy, Error *error) {
    const MeanKernel *const old = &log->mean_kernel;
    if (old->arm_count == 0) {
        return true;
    }
    const size_t cells = old->arm_count * log_row_width(log);
    MeanKernel mean = {.revision = old->revision,
                       .arm_count = old->arm_count,
                       .counts = memory_new(old->arm_count, sizeof *mean.counts, error),
                       .rows = memory_new(cells, sizeof *mean.rows, error)};
    if (mean.counts == NULL || mean.rows == NULL) {
        mean_kernel_free(&mean);
        return false;
    }
    memcpy(mean.counts, old->counts, old->arm_count * sizeof *mean.counts);
    memcpy(mean.rows, old->rows, cells * sizeof *mean.rows);
    log_replace_mean_kernel(copy, &mean);
    return true;
}

static bool copy_log(const ScheduleLog *log, ScheduleLog *copy, Error *error) {
    *copy = log_start(&log->settings);
    bool ok = log_reserve_arms(copy, log->arm_count, error);
    for (uint64_t revision = 1; ok && revision <= log->revision; revision++) {
        const Entry entry = log_entry(log, revision);
        ok = log_append(copy, &entry, error);
    }
    return ok && copy_mean_kernel(log, copy, error);
}

bool log_lease_reclaim(ScheduleLog *log, LogLease **kept, Error *error) {
    if (*kept == NULL) {
        return true;
    }
    /* Only the owner hands leases out, so a count of 1 cannot rise meanwhile. */
    if (atomic_load(&(*kept)->holders) == 1) {
        free(*kept);
        *kept = NULL;
        return true;
    }
    ScheduleLog copy;
    if (!copy_log(log, &copy, error)) {
        log_free(&copy);
        return false;
    }
    *log = copy;
    log_lease_return(*kept);
    *kept = NULL;
    return true;
}

void log_lease_abandon(ScheduleLog *log, LogLease *kept) {
    if (kept == NULL) {
        log_free(log);
    } else {
        log_lease_return(kept);
    }
}
