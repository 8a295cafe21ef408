/* Answers are computed from a snapshot, outside the experiment's turn: a slow one holds up neither
 * feedback nor imports, and the carrier cannot time it. */
#ifndef BLINDPICK_ANSWER_SNAPSHOT_H
#define BLINDPICK_ANSWER_SNAPSHOT_H

#include "common/estimate/summary/evidence.h"
#include "server/http/route.h"
#include "server/recommender/paid_account.h"
#include "server/store/store.h"

typedef struct {
    const ScheduleLog *log; /* without arms where no schedule has arrived */
    bool has_schedule;
    RewardList rewards;
    RewardNames names; /* only for snapshot_answer_by_name */
    PaidAccount account;
    size_t held_waiting;
    size_t held_rejected;
    char replaced_by[SCHEDULE_ID_BYTES + 1]; /* see RecommenderState */
    Arena *arena;                            /* scratch space */
} Snapshot;

/* Runs on a compute thread. The reply must follow from the snapshot and the request's query. */
typedef bool (*SnapshotAnswerer)(void *context, const Snapshot *snapshot, Buffer *out,
                                 Error *error);

/* Repeats the last reply if neither the experiment, the `route` nor the query has changed. */
bool snapshot_answer(Store *store, const Request *request, const char *route,
                     SnapshotAnswerer answerer, void *context, Buffer *out, Error *error);

/* The same for a reply that names tasks and answers. */
bool snapshot_answer_by_name(Store *store, const Request *request, const char *route,
                             SnapshotAnswerer answerer, void *context, Buffer *out, Error *error);

#endif
