/* DELETE of a pool's arm. The pool is written anew without it, and fitted anew, since a fit holds
 * traces of every score. The digests of batches go for the same reason. */
#include "common/base/arena.h"
#include "server/daemon/compute.h"
#include "server/sampler/handlers.h"
#include "server/sampler/pools/following.h"
#include "server/sampler/pools/pool_prior.h"

#include <stdlib.h>

typedef struct {
    Text id;
    uint32_t arm;
    const PoolState *old;
    Change *change;
} Erasure;

static bool find_erased(void *context, void *state, Error *error) {
    Erasure *const erasure = context;
    erasure->old = state;
    erasure->arm = ids_find(&erasure->old->roster.log.arm_ids, erasure->id);
    return erasure->arm != NO_INDEX ||
           FAIL(error, ERROR_NOT_FOUND, "the pool has no arm '%.*s'", TEXT_ARGS(erasure->id));
}

static bool copy_arms(const Erasure *erasure, uint32_t *arms, Error *error) {
    const ScheduleLog *const old = &erasure->old->roster.log;
    Change *const change = erasure->change;
    StoredSchedule *const roster = &((PoolState *)change->state)->roster;
    bool ok = true;
    arms[erasure->arm] = NO_INDEX;
    for (uint64_t revision = 1; ok && revision <= old->revision; revision++) {
        Entry entry = log_entry(old, revision);
        const uint32_t arm = entry.arm;
        if (arm != erasure->arm) {
            entry.arm = arms[arm] = arm - (arm > erasure->arm);
            ok = schedule_publish(roster, &entry, change, error) &&
                 pool_keep_prior_mean(entry.arm, pool_prior_mean(erasure->old, arm), change, error);
        }
    }
    return ok;
}

/* A task that only this arm had goes with it. `tasks` is all 0 at first. */
static bool copy_tasks(const Erasure *erasure, uint32_t *tasks, Error *error) {
    const PoolState *const old = erasure->old;
    for (const Score *cell = old->scores; cell != NULL && cell < old->scores + old->score_count;
         cell++) {
        tasks[cell->task] |= cell->arm != erasure->arm;
    }
    bool ok = true;
    for (uint32_t task = 0; ok && task < old->tasks.count; task++) {
        const uint32_t group = old->task_groups[task];
        ok = tasks[task] == 0 ||
             pool_keep_task(ids_get(&old->tasks, task),
                            group == NO_INDEX ? text_of(NULL) : ids_get(&old->groups, group),
                            &tasks[task], erasure->change, error);
    }
    return ok;
}

static bool copy_the_rest(void *context, Error *error) {
    const Erasure *const erasure = context;
    const PoolState *const old = erasure->old;
    Change *const change = erasure->change;
    const History history = pool_history(old);
    Arena arena = {0};
    uint32_t *const arms = ARENA_NEW(&arena, uint32_t, history.arm_count);
    uint32_t *const tasks = ARENA_NEW(&arena, uint32_t, history.task_count);
    stored_schedule_start(&((PoolState *)change->state)->roster, old->roster.id,
                          &old->roster.log.settings, change);
    const bool ok = arena_ok(&arena, error) &&
                    pool_keep_origin(old->input, pool_revision(old) + 1, change, error) &&
                    copy_arms(erasure, arms, error) && copy_tasks(erasure, tasks, error) &&
                    pool_keep_scores(&history, arms, tasks, change, error);
    arena_free(&arena);
    return ok && pool_prior_refresh(change, error);
}

static bool write_without(void *context, Change *change, Error *error) {
    ((Erasure *)context)->change = change;
    return compute_run(copy_the_rest, context, error);
}

bool handle_pool_erase(void *store, const Request *request, Reply *reply, Error *error) {
    Erasure erasure = {.id = request->arm};
    reply->status = 204;
    const bool is_erased = store_rewrite(store, pool_key(request->name).text, find_erased,
                                         write_without, &erasure, error);
    /* An arm that is not there may have been erased by a request that ended before its push. */
    if (!is_erased && erasure.arm != NO_INDEX) {
        return false;
    }
    Followers followers = {0};
    Error failure;
    const bool is_pushed = pool_push(store, request->name, &followers, &failure);
    free(followers.items);
    if (!is_pushed) {
        *error = failure;
    }
    return is_erased && is_pushed;
}
