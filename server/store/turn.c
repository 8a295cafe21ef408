#include "server/store/turn.h"

bool turn_start(StoreTurn *turn, struct Store *store, const char *name, StoreCall *call) {
    *turn = (StoreTurn){.store = store, .cached = cache_enter(store->cache, name, call)};
    TAILQ_INIT(&turn->taken);
    return turn->cached != NULL;
}

void turn_end_transaction(StoreTurn *turn) {
    db_rollback(turn->transaction);
    turn->transaction = NULL;
}

void turn_end(StoreTurn *turn) {
    turn_end_transaction(turn);
    quotas_settle(turn->store->quotas, &turn->grant);
    cache_leave(turn->store->cache, turn->cached, &turn->taken);
    pending_free(&turn->pending);
}

void turn_drop_state(StoreTurn *turn) {
    cache_drop_state(turn->cached);
}

bool turn_surely_current(const StoreTurn *turn) {
    return turn->cached->state != NULL && !db_is_shared(turn->store->db);
}

bool turn_begin(StoreTurn *turn, TransactionKind kind, Error *error) {
    turn->transaction = db_begin(turn->store->db, kind, error);
    turn->head = turn->cached->position;
    if (turn->transaction != NULL &&
        (turn_surely_current(turn) || journal_head(turn->transaction, turn->cached->name,
                                                   kind == DB_CHANGE, &turn->head, error))) {
        return true;
    }
    /* Otherwise each call in the queue would sit out its own time-out, one after another. */
    if (error->kind == ERROR_STORAGE) {
        cache_take_failed(turn->store->cache, turn->cached, error, &turn->taken);
    }
    return false;
}

void turn_pause(StoreTurn *turn) {
    turn->paused = turn->paused || db_pause(turn->transaction);
}

bool turn_resume(StoreTurn *turn, Error *error) {
    if (!turn->paused) {
        return true;
    }
    JournalPosition head;
    turn->paused = turn->transaction == NULL ||
                   !journal_head(turn->transaction, turn->cached->name, true, &head, error) ||
                   !position_equal(head, turn->head);
    if (turn->paused) {
        turn_end_transaction(turn);
        return FAIL(error, ERROR_STORAGE,
                    "the hold on the experiment was lost during the computation");
    }
    return true;
}

bool turn_exists(const StoreTurn *turn) {
    return turn->head.sequence > 0 || turn->pending.records.size > 0;
}

bool turn_require_existing(StoreTurn *turn, Error *error) {
    if (turn_exists(turn)) {
        return true;
    }
    turn_drop_state(turn); /* another replica may have deleted it */
    return key_not_found(turn->cached->name, error);
}

/* Applies what the state lacks: rows, then this transaction's records, then the attachment. */
static bool replay(StoreTurn *turn, Error *error) {
    const Model *const model = turn->cached->model;
    Cached *const cached = turn->cached;
    const bool stored = turn->head.sequence > 0;
    const bool ok = (!stored || journal_replay(turn->transaction, model, cached->state,
                                               &cached->position, turn->head, error)) &&
                    pending_apply(&turn->pending, model, cached->state, error) &&
                    (!stored || turn->pending.attachment.size > 0 ||
                     journal_apply_attachment(turn->transaction, model, cached->state,
                                              turn->head.incarnation, error));
    if (!ok) {
        turn_drop_state(turn);
    }
    return ok;
}

bool turn_load(StoreTurn *turn, Error *error) {
    Cached *const cached = turn->cached;
    if (cached->state != NULL && position_equal(cached->position, turn->head)) {
        return true;
    }
    const bool behind = cached->state != NULL &&
                        cached->position.incarnation == turn->head.incarnation &&
                        cached->position.sequence < turn->head.sequence;
    Error failure;
    if (behind && replay(turn, &failure)) {
        return true;
    }
    if (behind && failure.kind == ERROR_STORAGE) {
        *error = failure;
        return false;
    }
    turn_drop_state(turn);
    turn->store->loads += turn->head.sequence > 0;
    cached->state = turn->cached->model->create(error);
    return cached->state != NULL && replay(turn, error);
}

bool turn_commit(StoreTurn *turn, bool written, Error *error) {
    const uint64_t failures = turn->store->failed_commits;
    const bool committed = db_finish(turn->transaction, written, error);
    if (committed) {
        turn->store->failures_covered = failures;
    }
    turn->transaction = NULL;
    *(committed ? &turn->store->commits : &turn->store->failed_commits) += 1;
    return committed;
}
