/* GET of an experiment. */
#include "common/documents/schedule_document.h"
#include "server/recommender/experiment.h"
#include "server/recommender/handlers.h"

typedef struct {
    const char *name;
    Buffer *out;
} Showing;

static bool show(void *context, void *state, Error *error) {
    const Showing *const showing = context;
    const RecommenderState *const experiment = state;
    JsonWriter json = json_writer(showing->out);
    json_begin_object(&json, NULL);
    schedule_write_status(&json, showing->name, experiment->schedule.id, &experiment->schedule.log);
    json_put_count(&json, "feedback", experiment_feedback_count(experiment));
    json_put_count(&json, "held", experiment->held.in_state[HELD_WAITING]);
    json_put_count(&json, "rejected", held_rejected_count(&experiment->held));
    if (experiment_observed(experiment)->count > 0) {
        json_put_count(&json, "observations", experiment_observed(experiment)->standing);
    }
    if (evidence_gold(experiment->evidence)->tasks.count > 0) {
        json_put_count(&json, "gold", evidence_gold(experiment->evidence)->standing);
    }
    if (experiment->account.is_given) {
        json_begin_object(&json, "account");
        json_put_count(&json, "trials", experiment->account.trials);
        json_put_rounded(&json, "spent", experiment->account.spent);
        json_put_rounded(&json, "max_spend", experiment->account.max_spend);
        json_end_object(&json);
    }
    if (experiment->own_records > 0) {
        json_put_count(&json, "changes",
                       experiment->schedule.log.revision + experiment->own_records);
    }
    json_end_object(&json);
    return buffer_ok(showing->out, error);
}

bool handle_show(void *store, const Request *request, Reply *reply, Error *error) {
    return store_read(store, request->name, show, &(Showing){request->name, &reply->body}, error);
}
