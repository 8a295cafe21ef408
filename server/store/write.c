/* Writes: each is run, held to the tombstones and the quota, and committed with those behind it. */
#include "common/base/clock.h"
#include "server/store/schema.h"
#include "server/store/store.h"
#include "server/store/tombstones.h"
#include "server/store/turn.h"

/* A transaction takes on no more writers after this long, so that those who are done get their
 * replies and other replicas get the lock. */
static const double BATCH_SECONDS = 0.05;

/* The turn whose writer this thread is running, if any. */
static _Thread_local StoreTurn *writing;

void store_pause(void) {
    if (writing != NULL) {
        turn_pause(writing);
    }
}

static Summary summary_of(const Change *change) {
    Summary summary = {0};
    change->turn->cached->model->summarize(change->state, &summary);
    return summary;
}

bool change_expect_id(Change *change, const char *id, Error *error) {
    if (id == NULL) {
        return true;
    }
    change->id_expected = true;
    const Summary summary = summary_of(change);
    if (*id != '\0' && strcmp(summary.id, id) == 0) {
        return true;
    }
    return turn_resume(change->turn, error) &&
           tombstone_check_id(change->turn->transaction, id, error) &&
           (summary.id[0] == '\0' ||
            FAIL(error, ERROR_SCHEDULE_OTHER_ID,
                 "this is for id '%s', but the experiment of this name here has id '%s'", id,
                 summary.id));
}

bool change_look_up(Change *change, const char *name, Summary *summary, Error *error) {
    *summary = (Summary){0};
    return turn_resume(change->turn, error) &&
           journal_summary(change->turn->transaction, name, summary, &(bool){false}, error);
}

static bool check_tombstones(const Change *change, const Summary *after, Error *error) {
    const StoreTurn *const turn = change->turn;
    return after->id[0] != '\0'
               ? tombstone_check_id(turn->transaction, after->id, error)
               : change->id_expected ||
                     tombstone_check_name(turn->transaction, turn->cached->name, error);
}

static bool admit(const Change *change, const Summary *before, Error *error) {
    StoreTurn *const turn = change->turn;
    const Summary after = summary_of(change);
    const bool had_id = before->id[0] != '\0';
    const Usage wanted[ACCOUNT_COUNT] = {
        [ACCOUNT_ALL] = {!change->exists, change->records->size},
        [ACCOUNT_IMPORTED] = {change->is_import && !had_id, change->imported_bytes},
    };
    const Account account = change->is_import ? ACCOUNT_IMPORTED : ACCOUNT_ALL;
    const bool only_withdraws = change->is_import
                                    ? change->import_only_withdraws
                                    : change->withdrawn_bytes == change->records->size;
    const Account judged = only_withdraws ? ACCOUNT_COUNT : account;
    return (had_id || check_tombstones(change, &after, error)) &&
           quotas_grant(turn->store->quotas, turn->transaction, turn->cached->name, wanted, judged,
                        &turn->grant, error);
}

typedef struct {
    StoreTurn *turn;
    const StoreCall *call;
} WriterRun;

static bool write_and_admit(void *context, Change *change, Error *error) {
    const WriterRun *const run = context;
    change->turn = run->turn;
    const Summary before = summary_of(change);
    writing = run->turn;
    const bool written = run->call->writer(run->call->context, change, error);
    writing = NULL;
    return turn_resume(run->turn, error) && written &&
           (change->records->size == 0 || admit(change, &before, error));
}

static bool run_writer(StoreTurn *turn, const StoreCall *call) {
    if ((call->presence == MUST_EXIST && !turn_require_existing(turn, call->error)) ||
        !turn_load(turn, call->error)) {
        return false;
    }
    const WriterOutcome outcome =
        pending_run(&turn->pending, turn->cached->model, turn->cached->state, turn_exists(turn),
                    write_and_admit, &(WriterRun){turn, call}, call->error);
    if (outcome == WRITER_SPOILED || !turn_exists(turn)) {
        turn_drop_state(turn);
    }
    return outcome == WRITER_SUCCEEDED;
}

/* A commit that failed may be on the primary and on no standby. Its retry finds nothing to do, and
 * must not be acknowledged until a later commit has been. */
static bool rests_on_doubt(const Store *store) {
    return db_is_shared(store->db) && store->failures_covered != store->failed_commits;
}

static bool finish_batch(StoreTurn *turn, Error *error) {
    if (!turn_resume(turn, error)) {
        return false;
    }
    if (turn->pending.records.size == 0) {
        return !rests_on_doubt(turn->store) ||
               turn_commit(turn, schema_probe(turn->transaction, error), error);
    }
    const bool written =
        pending_write(&turn->pending, turn->transaction, turn->cached->name, &turn->head, error);
    if (!turn_commit(turn, written, error)) {
        return false;
    }
    turn->cached->position = turn->cached->state == NULL ? (JournalPosition){0} : turn->head;
    return true;
}

/* Runs the caller's writer and those that wait behind it, and commits them together. */
static void run_batch(StoreTurn *turn, StoreCall *own) {
    const double deadline = clock_seconds() + BATCH_SECONDS;
    StoreCall *call = own;
    do {
        call->ok = run_writer(turn, call);
    } while (!turn->paused && clock_seconds() < deadline &&
             (call = cache_take_write(turn->store->cache, turn->cached, &turn->taken)) != NULL);
    Error error;
    if (finish_batch(turn, &error)) {
        return;
    }
    /* Even a refusal or a duplicate may rest on records that are now lost. */
    turn_drop_state(turn);
    own->ok = false;
    *own->error = error;
    for (call = TAILQ_FIRST(&turn->taken); call != NULL; call = TAILQ_NEXT(call, link)) {
        call->ok = false;
        *call->error = error;
    }
}

bool store_write(Store *store, const char *name, Presence presence, StoreWriter writer,
                 void *context, Error *error) {
    StoreCall call = {.writer = writer, .context = context, .presence = presence, .error = error};
    StoreTurn turn;
    if (turn_start(&turn, store, name, &call)) {
        if (turn_begin(&turn, DB_CHANGE, error)) {
            run_batch(&turn, &call);
        }
        turn_end(&turn);
    }
    return call.ok;
}

/* The new records start another incarnation, so other replicas drop what they hold. */
static bool replace_records(StoreTurn *turn, void *fresh, StoreWriter writer, void *context,
                            Error *error) {
    const char *const name = turn->cached->name;
    writing = turn;
    const WriterOutcome outcome =
        pending_run(&turn->pending, turn->cached->model, fresh, false, writer, context, error);
    writing = NULL;
    if (outcome != WRITER_SUCCEEDED || !turn_resume(turn, error)) {
        return false;
    }
    JournalPosition head = {0};
    const bool written = journal_empty(turn->transaction, name, turn->head, error) &&
                         pending_write(&turn->pending, turn->transaction, name, &head, error);
    turn_drop_state(turn);
    if (!turn_commit(turn, written, error)) {
        return false;
    }
    turn->cached->state = fresh;
    turn->cached->position = head;
    return true;
}

bool store_rewrite(Store *store, const char *name, StoreReader reader, StoreWriter writer,
                   void *context, Error *error) {
    StoreCall call = {.error = error};
    StoreTurn turn;
    if (!turn_start(&turn, store, name, &call)) {
        return false;
    }
    const Model *const model = turn.cached->model;
    const bool is_read = turn_begin(&turn, DB_CHANGE, error) &&
                         turn_require_existing(&turn, error) && turn_load(&turn, error) &&
                         reader(context, turn.cached->state, error);
    void *const fresh = is_read ? model->create(error) : NULL;
    const bool ok = fresh != NULL && replace_records(&turn, fresh, writer, context, error);
    if (!ok && fresh != NULL) {
        model->destroy(fresh);
    }
    turn_end(&turn);
    return ok;
}
