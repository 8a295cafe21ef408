/* Keeps experiments' arms in line with their pool's.
 *
 * A pool and its experiments commit apart. Each experiment stores how far it has followed, and a
 * change of the pool is pushed to all of them before it is acknowledged. One that the push missed,
 * as after a crash, catches up before its next round. Doing so twice is doing it once. */
#ifndef BLINDPICK_POOLS_FOLLOWING_H
#define BLINDPICK_POOLS_FOLLOWING_H

#include "server/sampler/experiments/experiment.h"

/* A copy of what has changed in a pool, so that no call holds the turns of both. Start from {0}. */
typedef struct {
    char name[LIMIT_NAME_BYTES + 1];
    char id[SCHEDULE_ID_BYTES + 1];
    uint64_t since;
    uint64_t revision;
    bool is_whole;    /* it has every arm of the pool, so one that it lacks was erased */
    ScheduleLog arms; /* as they now are, with their prior */
} PoolNews;

/* `since` is 0 for all of it. Release the news also after a failure. */
bool pool_news_fetch(Store *store, const char *pool, uint64_t since, PoolNews *news, Error *error);
void pool_news_free(PoolNews *news);

/* Publishes it in an experiment that is on that pool, or has just begun. */
bool pool_news_publish(const PoolNews *news, Change *change, Error *error);

/* Whether the failure is that one experiment's and lasts, as when it is deleted, damaged or past
 * its quota. It then must not hold up the others. */
static inline bool follower_failed_alone(const Error *error) {
    return error->kind != ERROR_STORAGE && error->kind != ERROR_BUSY &&
           error->kind != ERROR_NO_MEMORY;
}

/* Brings every follower into line, and leaves out of `followers` those that fail alone. The caller
 * frees its items, also after a failure. */
bool pool_push(Store *store, const char *pool, Followers *followers, Error *error);

/* store_write for an experiment that must exist. The writer sees every change of its pool that was
 * committed before this call. */
bool write_in_line_with_pool(Store *store, const char *name, StoreWriter writer, void *context,
                             Error *error);

#endif
