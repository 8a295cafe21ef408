#include "server/recommender/answer/snapshot.h"

#include "server/daemon/compute.h"
#include "server/recommender/experiment.h"

typedef struct {
    Buffer question; /* the route and the query, as text */
    SnapshotAnswerer answerer;
    void *context;
    Buffer *out;
    bool needs_names;

    bool is_recalled;
    Snapshot snapshot;
    ScheduleLog empty_log;
    LogLease *lease;
    RoundList *rounds;
    LastAnswer *last;
} Asking;

static bool take_snapshot(void *context, void *state, Error *error) {
    Asking *const asking = context;
    RecommenderState *const experiment = state;
    if (experiment->last_answer == NULL) {
        experiment->last_answer = last_answer_new(error);
        if (experiment->last_answer == NULL) {
            return false;
        }
    }
    asking->is_recalled =
        last_answer_recall(experiment->last_answer, buffer_text(&asking->question), asking->out);
    if (asking->is_recalled) {
        return true;
    }
    asking->last = last_answer_share(experiment->last_answer);
    Snapshot *const snapshot = &asking->snapshot;
    snapshot->has_schedule = stored_schedule_started(&experiment->schedule);
    snapshot->account = experiment->account;
    snapshot->held_waiting = experiment->held.in_state[HELD_WAITING];
    snapshot->held_rejected = held_rejected_count(&experiment->held);
    memcpy(snapshot->replaced_by, experiment->replaced_by, sizeof snapshot->replaced_by);
    if (!snapshot->has_schedule) {
        return true;
    }
    asking->lease = log_lease_take(&experiment->schedule.log, &experiment->lease, error);
    if (asking->lease == NULL) {
        return false;
    }
    snapshot->log = log_lease_log(asking->lease);
    snapshot->rewards = asking->needs_names
                            ? evidence_list_named(experiment->evidence, snapshot->log,
                                                  &snapshot->names, snapshot->arena)
                            : evidence_list(experiment->evidence, snapshot->log, snapshot->arena);
    if (!arena_ok(snapshot->arena, error)) {
        return false;
    }
    asking->rounds = evidence_keep_list(experiment->evidence);
    return true;
}

static bool compute_answer(void *context, Error *error) {
    const Asking *const asking = context;
    return asking->answerer(asking->context, &asking->snapshot, asking->out, error) &&
           buffer_ok(asking->out, error) &&
           last_answer_keep(asking->last, buffer_text(&asking->question), buffer_text(asking->out),
                            error);
}

static bool ask(Store *store, const Request *request, const char *route, Asking asking,
                Error *error) {
    Arena arena = {0};
    asking.empty_log.settings = settings_default();
    asking.snapshot = (Snapshot){.log = &asking.empty_log, .arena = &arena};
    buffer_add_string(&asking.question, route);
    if (request->query != NULL) {
        JsonWriter json = json_writer(&asking.question);
        json_put_tree(&json, NULL, json_deep_copy(request->query));
    }
    const bool ok = buffer_ok(&asking.question, error) &&
                    store_read(store, request->name, take_snapshot, &asking, error) &&
                    (asking.is_recalled || compute_run(compute_answer, &asking, error));
    log_lease_return(asking.lease);
    round_list_release(asking.rounds);
    last_answer_release(asking.last);
    buffer_free(&asking.question);
    arena_free(&arena);
    return ok;
}

bool snapshot_answer(Store *store, const Request *request, const char *route,
                     SnapshotAnswerer answerer, void *context, Buffer *out, Error *error) {
    return ask(store, request, route,
               (Asking){.answerer = answerer, .context = context, .out = out}, error);
}

bool snapshot_answer_by_name(Store *store, const Request *request, const char *route,
                             SnapshotAnswerer answerer, void *context, Buffer *out, Error *error) {
    return ask(store, request, route,
               (Asking){.answerer = answerer, .context = context, .out = out, .needs_names = true},
               error);
}
