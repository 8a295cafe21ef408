/* Keeps experiments. Each is a journal of records in the database, and its state in memory is only
 * a cache of what those records add up to: whenever the two might differ, the cache is dropped. The
 * daemon's Model says what the records mean.
 *
 * A call that takes a name takes a pool's key too.
 *
 * Calls on one experiment take turns, across threads and across replicas. Writes that wait together
 * share a commit. */
#ifndef BLINDPICK_STORE_STORE_H
#define BLINDPICK_STORE_STORE_H

#include "server/store/model.h"

typedef struct Store Store;

/* A reader sees only what is on disk. It may update caches inside the state. */
typedef bool (*StoreReader)(void *context, void *state, Error *error);

/* True means that the change, and all that the writer saw, is on disk.
 *
 * Whatever the writer says, a write fails with ERROR_DELETED if it gives an experiment an id that
 * was deleted for ever, or leaves one without an id under a name that was. Past a quota it fails
 * with ERROR_OVER_LIMIT, unless it is all withdrawals. */
bool store_write(Store *store, const char *name, Presence presence, StoreWriter writer,
                 void *context, Error *error);

/* For a writer whose request says which id it is for; NULL says nothing. It fails if that id was
 * deleted for ever, or if the experiment has another. Otherwise the write may come before the
 * schedule even under a name that was deleted for ever. */
bool change_expect_id(Change *change, const char *id, Error *error);

/* For a writer that depends on another's summary. Where there is no such other, it is all zero. */
bool change_look_up(Change *change, const char *name, Summary *summary, Error *error);

/* Replaces all records at once, and erases the old ones as a deletion does. `reader` sees the state
 * as it is, which lasts until `writer` has built the new one from nothing. No quota refuses it. */
bool store_rewrite(Store *store, const char *name, StoreReader reader, StoreWriter writer,
                   void *context, Error *error);

bool store_read(Store *store, const char *name, StoreReader reader, void *context, Error *error);

/* What a list would show. It loads nothing and waits for no turn. */
bool store_summary(Store *store, const char *name, Summary *summary, Error *error);

/* Likewise for the pool with that key, and with it its followers by name, all as of one moment. The
 * caller frees their `items`, also after a failure. */
bool store_find_followers(Store *store, const char *key, Summary *pool, Followers *followers,
                          Error *error);

/* Like store_read, but a state that was current at that moment will do, which spares a query. */
bool store_read_follower(Store *store, const Follower *follower, StoreReader reader, void *context,
                         Error *error);

bool store_delete(Store *store, const char *name, Error *error);

/* With `id`, which may be NULL, the experiment must have that id or none, and need not exist. */
bool store_delete_forever(Store *store, const char *name, const char *id, Error *error);

/* For a thread that is about to wait for a computation. If it is running a writer, its connection
 * to the database goes back to the pool meanwhile. The experiment's turn stays with it. */
void store_pause(void);

/* Replaces the tenants' quotas with those in a quota file's text. On failure the old ones stay. */
bool store_set_quotas(Store *store, Text file, Error *error);

/* Visits up to `limit` experiments or pools whose names start with `prefix` and follow `after`, in
 * byte order. */
bool store_list(Store *store, Listed listed, const char *prefix, const char *after, size_t limit,
                SummaryVisitor visit, void *context, Error *error);

/* `location` is a SQLite path or a postgres:// URL. `model` must outlive the store. */
Store *store_open(const char *location, const Model *model, size_t cache_bytes, Error *error);
void store_close(Store *store); /* takes NULL */

/* Copies the database at `from`, as of one moment, into the one at `to`, which must hold no
 * experiment. Either may be of either kind, and daemons may be serving `from`. All or nothing. */
bool store_copy(const char *from, const char *to, const Model *model, Error *error);

/* Call it several times a second while serving. */
void store_tick(Store *store);

/* Whether the database would take a write now. */
bool store_ready(Store *store, Error *error);

typedef struct {
    uint64_t commits;
    uint64_t failed_commits;
    uint64_t loads; /* experiments rebuilt from the database */
    size_t cached_experiments;
    size_t cached_bytes;
} StoreStatistics;

StoreStatistics store_statistics(Store *store);

#endif
