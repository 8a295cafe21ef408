#include "server/store/store.h"

#include "common/base/memory.h"
#include "server/store/schema.h"
#include "server/store/tombstones.h"
#include "server/store/turn.h"

/* `seen` is a head that the database had during this request, or NULL. */
static bool read_state(Store *store, const char *name, const JournalPosition *seen,
                       StoreReader reader, void *context, Error *error) {
    StoreCall call = {.error = error};
    StoreTurn turn;
    if (!turn_start(&turn, store, name, &call)) {
        return false;
    }
    bool ok = turn_surely_current(&turn) ||
              (seen != NULL && position_equal(turn.cached->position, *seen)) ||
              (turn_begin(&turn, DB_SNAPSHOT, error) && turn_require_existing(&turn, error) &&
               turn_load(&turn, error));
    turn_end_transaction(&turn); /* the reader may compute for long */
    ok = ok && reader(context, turn.cached->state, error);
    turn_end(&turn);
    return ok;
}

bool store_read(Store *store, const char *name, StoreReader reader, void *context, Error *error) {
    return read_state(store, name, NULL, reader, context, error);
}

bool store_read_follower(Store *store, const Follower *follower, StoreReader reader, void *context,
                         Error *error) {
    return read_state(store, follower->name, &follower->head, reader, context, error);
}

bool store_find_followers(Store *store, const char *key, Summary *pool, Followers *followers,
                          Error *error) {
    Transaction *const transaction = db_begin(store->db, DB_SNAPSHOT, error);
    bool found = false;
    const bool ok = transaction != NULL && journal_summary(transaction, key, pool, &found, error) &&
                    (found || key_not_found(key, error)) &&
                    journal_followers(transaction, pool->id, followers, error);
    db_rollback(transaction);
    return ok;
}

bool store_summary(Store *store, const char *name, Summary *summary, Error *error) {
    Transaction *const transaction = db_begin(store->db, DB_SNAPSHOT, error);
    bool found = false;
    const bool ok =
        transaction != NULL && journal_summary(transaction, name, summary, &found, error);
    db_rollback(transaction);
    return ok && (found || key_not_found(name, error));
}

/* `summary` lends its id to the transaction. */
static bool add_tombstone(StoreTurn *turn, const char *id, Summary *summary, Error *error) {
    const char *const name = turn->cached->name;
    bool found = false;
    if (!journal_summary(turn->transaction, name, summary, &found, error)) {
        return false;
    }
    if (id != NULL && summary->id[0] != '\0' && strcmp(id, summary->id) != 0) {
        return FAIL(error, ERROR_SCHEDULE_OTHER_ID,
                    "the experiment of this name here has id '%s', not '%s'", summary->id, id);
    }
    return tombstone_add(turn->transaction, name, id == NULL ? summary->id : id, error);
}

static bool delete_experiment(Store *store, const char *name, bool forever, const char *id,
                              Error *error) {
    StoreCall call = {.error = error};
    StoreTurn turn;
    if (!turn_start(&turn, store, name, &call)) {
        return false;
    }
    Summary summary = {0};
    const bool ok =
        turn_begin(&turn, DB_CHANGE, error) &&
        (id != NULL || turn_require_existing(&turn, error)) &&
        (!forever || add_tombstone(&turn, id, &summary, error)) &&
        turn_commit(&turn, journal_delete(turn.transaction, name, turn.head, error), error);
    turn_drop_state(&turn);
    turn_end(&turn);
    return ok;
}

bool store_delete(Store *store, const char *name, Error *error) {
    return delete_experiment(store, name, false, NULL, error);
}

bool store_delete_forever(Store *store, const char *name, const char *id, Error *error) {
    return delete_experiment(store, name, true, id, error);
}

bool store_set_quotas(Store *store, Text file, Error *error) {
    return quotas_load(store->quotas, file, error);
}

bool store_list(Store *store, Listed listed, const char *prefix, const char *after, size_t limit,
                SummaryVisitor visit, void *context, Error *error) {
    Transaction *const transaction = db_begin(store->db, DB_SNAPSHOT, error);
    const bool ok = transaction != NULL &&
                    journal_list(transaction, listed, prefix, after, limit, visit, context, error);
    db_rollback(transaction);
    return ok;
}

static bool prepare_database(Database *db, const char *role, Error *error) {
    Transaction *const transaction = db_begin(db, DB_SET_UP, error);
    return transaction != NULL &&
           db_finish(transaction, schema_install(transaction, db_dialect(db), role, error),
                     error) &&
           db_serve(db, error);
}

Store *store_open(const char *location, const Model *model, size_t cache_bytes, Error *error) {
    Store *const store = memory_new(1, sizeof *store, error);
    if (store == NULL) {
        return NULL;
    }
    store->cache = cache_new(model, cache_bytes, error);
    store->quotas = store->cache == NULL ? NULL : quotas_new(error);
    store->db = store->quotas == NULL ? NULL : db_open(location, DB_READ_WRITE, error);
    if (store->db == NULL || !prepare_database(store->db, model->role, error)) {
        store_close(store);
        return NULL;
    }
    return store;
}

void store_close(Store *store) {
    if (store != NULL) {
        db_close(store->db);
        quotas_free(store->quotas);
        cache_free(store->cache);
        free(store);
    }
}

void store_tick(Store *store) {
    db_tick(store->db);
}

bool store_ready(Store *store, Error *error) {
    Transaction *const transaction = db_begin(store->db, DB_CHANGE, error);
    return transaction != NULL && db_finish(transaction, schema_probe(transaction, error), error);
}

StoreStatistics store_statistics(Store *store) {
    StoreStatistics statistics = {
        .commits = store->commits, .failed_commits = store->failed_commits, .loads = store->loads};
    cache_measure(store->cache, &statistics.cached_experiments, &statistics.cached_bytes);
    return statistics;
}
