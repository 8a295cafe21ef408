/* What the sampler knows of one experiment: the schedule, and a few things that it never publishes.
 * There is no place here for a reward. Each function that takes a Change alters the state and
 * records that. */
#ifndef BLINDPICK_EXPERIMENTS_EXPERIMENT_H
#define BLINDPICK_EXPERIMENTS_EXPERIMENT_H

#include "common/design/history/history.h"
#include "common/design/scheduler.h"
#include "common/documents/read_report.h"
#include "common/schedule/request_cursor.h"
#include "server/store/log_records.h"

#include <xxhash.h>

/* Tells a repeated input from another one without keeping either. Start from 0. */
typedef uint64_t Digest;

static inline Digest digest_add(Digest digest, const void *bytes, size_t size) {
    return XXH3_64bits_withSeed(bytes, size, digest);
}

/* The reply that went with an Idempotency-Key. */
typedef struct {
    Digest request;
    size_t round_count;
    uint32_t *rounds;
} Receipt;

typedef struct {
    StoredSchedule schedule;
    Scheduler *scheduler;
    RequestCursor cursor;

    Digest input;          /* of the arms, kernel, history and the like that created it */
    IdTable history_tasks; /* with `task_model`, what places a newcomer */
    TaskModel task_model;

    Digest *kernel_digests; /* with a kernel every round: round n's is at n - 1 */
    size_t kernel_digest_count;
    size_t kernel_digest_capacity;

    IdTable keys;
    Receipt *receipts; /* by the key's number */
    size_t receipt_capacity;
    size_t receipt_bytes;

    /* Offers declined since the last round. It is not stored, so that a worker who keeps asking
     * costs no write; losing it only makes the schedule choosy for a little longer. */
    uint32_t declines;
} SamplerState;

extern const Model SAMPLER_MODEL;

/* Appends an entry, unless it holds a number too large for a recommender to take. */
bool experiment_publish(SamplerState *experiment, const Entry *entry, Change *change, Error *error);

bool experiment_keep_origin(Digest input, const IdTable *history_tasks, const TaskModel *task_model,
                            Change *change, Error *error);

/* For the round just published. `kernel` has a row for every arm. */
bool experiment_keep_kernel(SamplerState *experiment, const double *kernel, Digest digest,
                            Change *change, Error *error);

bool experiment_keep_receipt(Text key, const Receipt *receipt, Change *change, Error *error);

/* NULL for a new key. */
const Receipt *experiment_receipt(const SamplerState *experiment, Text key);

/* The arm's number. An unknown one is an error. */
bool experiment_find_arm(const SamplerState *experiment, Text id, uint32_t *arm, Error *error);

/* Writes what GET shows, with `report` unless that is NULL. It may plan the schedule, so it must
 * not run inside compute_run. */
bool experiment_describe(SamplerState *experiment, const char *name, const ReadReport *report,
                         Buffer *out, Error *error);

#endif
