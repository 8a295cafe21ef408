/* GET /labels and GET /checks. Like every answer, they go to the requester alone. */
#include "common/base/memory.h"
#include "common/estimate/answers/labelling.h"
#include "common/table/answers/spelling.h"
#include "server/recommender/answer/question_fields.h"
#include "server/recommender/answer/snapshot.h"
#include "server/recommender/handlers.h"
#include "server/recommender/truth/listing.h"

#include <math.h>

enum {
    DEFAULT_CHECKS = 10
};

typedef struct {
    QuestionFields asked;
    TaskListing listing;
    uint64_t count;
} TruthCall;

static Text task_id(const Snapshot *snapshot, uint32_t task) {
    const IdTable *const scheduled = &snapshot->log->task_ids;
    return task < scheduled->count ? ids_get(scheduled, task)
                                   : snapshot->names.tasks[task - scheduled->count];
}

static bool write_labels(void *context, const Snapshot *snapshot, Buffer *out, Error *error) {
    TruthCall *const call = context;
    TaskListing *const listing = &call->listing;
    TaskLabels labels = {0};
    if (snapshot->has_schedule &&
        !(question_fields_resolve(&call->asked, snapshot->log, &snapshot->rewards.groups,
                                  snapshot->arena, error) &&
          labels_find(snapshot->log, &snapshot->rewards, &call->asked.query, &labels,
                      snapshot->arena, error))) {
        return false;
    }
    uint64_t at = listing->after;
    listing_begin(listing, out, "labels", true);
    for (; at < labels.count && listing_has_room(listing); at++) {
        const TaskLabel *const label = &labels.items[at];
        listing_add(listing, task_id(snapshot, label->task), snapshot->names.labels[label->label],
                    label->probability, label->is_checked);
    }
    return listing_end(listing, at < labels.count ? at : 0, error);
}

bool handle_labels(void *store, const Request *request, Reply *reply, Error *error) {
    TruthCall call = {.asked.query.tolerance = NAN};
    Query *const query = &call.asked.query;
    const Field fields[] = {
        LISTING_FIELDS(call.listing),
        {"through", .count = &query->through, .given = &query->has_through},
        {"since", .count = &query->since, .least = 1},
        {"include_voided", .flag = &call.asked.include_voided,
         .given = &call.asked.has_include_voided},
    };
    return fields_read_text(request->query, fields, COUNT_OF(fields), error) &&
           listing_prepare(&call.listing, request, "labels.csv", reply, error) &&
           snapshot_answer_by_name(store, request,
                                   listing_is_csv(&call.listing) ? "labels.csv" : "labels",
                                   write_labels, &call, &reply->body, error);
}

static void write_check(JsonWriter *json, const Snapshot *snapshot, const TaskCheck *check) {
    json_break_line(json);
    json_begin_object(json, NULL);
    json_put_text(json, "task", task_id(snapshot, check->task));
    json_begin_array(json, "answers");
    for (size_t index = 0; index < check->answer_count; index++) {
        const SaidAnswer *const said = &check->answers[index];
        json_begin_object(json, NULL);
        spelling_write(json, "answer", snapshot->names.labels[said->label]);
        json_put_count(json, "count", said->arm_count);
        json_put_rounded(json, "probability", said->probability);
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
}

static bool write_checks(void *context, const Snapshot *snapshot, Buffer *out, Error *error) {
    TruthCall *const call = context;
    TaskChecks checks = {0};
    if (snapshot->has_schedule &&
        !(question_fields_resolve(&call->asked, snapshot->log, &snapshot->rewards.groups,
                                  snapshot->arena, error) &&
          checks_find(snapshot->log, &snapshot->rewards, &call->asked.query, call->count, &checks,
                      snapshot->arena, error))) {
        return false;
    }
    JsonWriter json = json_writer(out);
    json_begin_object(&json, NULL);
    json_begin_array(&json, "checks");
    for (size_t index = 0; index < checks.count; index++) {
        write_check(&json, snapshot, &checks.items[index]);
    }
    json_end_array(&json);
    json_end_object(&json);
    return true;
}

bool handle_checks(void *store, const Request *request, Reply *reply, Error *error) {
    TruthCall call = {.asked.query.tolerance = NAN, .count = DEFAULT_CHECKS};
    Query *const query = &call.asked.query;
    const Field fields[] = {
        {"count", .count = &call.count, .least = 1, .most = LIMIT_CHECKS_PER_REQUEST},
        {"include_retired", .flag = &query->include_retired},
        QUESTION_FIELDS(call.asked),
    };
    return fields_read_text(request->query, fields, COUNT_OF(fields), error) &&
           question_fields_check(&call.asked, error) &&
           snapshot_answer_by_name(store, request, "checks", write_checks, &call, &reply->body,
                                   error);
}
