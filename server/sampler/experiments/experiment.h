/* What the sampler knows of one experiment: the schedule, and a few things that it never publishes.
 * There is no place here for a reward. Each function that takes a Change alters the state and
 * records that. */
#ifndef BLINDPICK_EXPERIMENTS_EXPERIMENT_H
#define BLINDPICK_EXPERIMENTS_EXPERIMENT_H

#include "common/design/history/history.h"
#include "common/design/interest.h"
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

/* Why an arm of an experiment on a pool is retired. It is active once there is no reason. */
typedef enum {
    ABSENCE_LEFT_POOL = 1 << 0,
    ABSENCE_RETIRED_HERE = 1 << 1
} Absence;

/* All zero for an experiment that has arms of its own. */
typedef struct {
    char name[LIMIT_NAME_BYTES + 1];
    char id[SCHEDULE_ID_BYTES + 1];
    uint64_t revision; /* the pool's, when the arms were last brought into line with it */
    Buffer absences;   /* a byte for each of the first arms */
} PoolLink;

typedef struct {
    StoredSchedule schedule;
    Scheduler *scheduler;
    RequestCursor cursor;
    InterestMemo interest;
    PoolLink pool;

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

extern const Model EXPERIMENT_MODEL;

static inline void experiment_count_decline(SamplerState *experiment) {
    experiment->declines += experiment->declines < UINT32_MAX;
}

/* Gives it a new id, and a seed unless it `has_seed`. */
bool schedule_begin(StoredSchedule *schedule, Settings settings, bool has_seed, Change *change,
                    Error *error);

/* Fails if the entry holds a number too large for a recommender to take. */
bool check_publishable(const ScheduleLog *log, const Entry *entry, Error *error);

/* Appends an entry that is publishable. */
bool schedule_publish(StoredSchedule *schedule, const Entry *entry, Change *change, Error *error);

static inline bool experiment_publish(SamplerState *experiment, const Entry *entry, Change *change,
                                      Error *error) {
    return schedule_publish(&experiment->schedule, entry, change, error);
}

bool experiment_keep_link(const char *pool, const char *pool_id, uint64_t revision, Change *change,
                          Error *error);

static inline unsigned experiment_absences(const SamplerState *experiment, uint32_t arm) {
    const Buffer *const absences = &experiment->pool.absences;
    return arm < absences->size ? (uint8_t)absences->data[arm] : 0;
}

/* Adds or removes one reason, and retires or restores the arm where that follows. */
bool experiment_set_absence(uint32_t arm, Absence reason, bool holds, Change *change, Error *error);

bool experiment_keep_origin(Digest input, const IdTable *history_tasks, const TaskModel *task_model,
                            Change *change, Error *error);

/* For the round just published. `kernel` has a row for every arm. */
bool experiment_keep_kernel(SamplerState *experiment, const double *kernel, Digest digest,
                            Change *change, Error *error);

bool experiment_keep_receipt(Text key, const Receipt *receipt, Change *change, Error *error);

/* NULL for a new key. */
const Receipt *experiment_receipt(const SamplerState *experiment, Text key);

/* The arm's number. An unknown one is an error. */
bool schedule_find_arm(const ScheduleLog *log, Text id, uint32_t *arm, Error *error);

/* Writes what GET shows, with `report` unless that is NULL. It may plan the schedule, so it must
 * not run inside compute_run. */
bool experiment_describe(SamplerState *experiment, const char *name, const ReadReport *report,
                         Buffer *out, Error *error);

#endif
