#include "client/commands/report/report.h"

#include "client/commands/audit/audit_report.h"
#include "client/commands/report/document.h"
#include "client/http/reply.h"
#include "client/terminal/files.h"
#include "common/base/version.h"
#include "common/json/json_write.h"

#include <time.h>

enum {
    MOST_TRIES = 3,
    /* About 2 MB. A million rows could be neither mailed nor shown. */
    USUAL_ROWS = 10000
};

typedef struct {
    Remote *recommender;
    const char *name;
    const Parameters *query;
    json_t *experiment;
    Buffer data;
    JsonWriter json; /* into `data` */
} Gathering;

static bool ask(const Gathering *gathering, Error *error) {
    Parameters query = {0};
    uint64_t rows = USUAL_ROWS;
    for (size_t index = 0; index < gathering->query->count; index++) {
        const FormPart *const part = &gathering->query->parts[index];
        if (strcmp(part->name, "top") != 0) {
            parameters_add(&query, part->name, part->content);
        } else if (strtoull(part->content.data, NULL, 10) > rows) {
            rows = strtoull(part->content.data, NULL, 10);
        }
    }
    parameters_add_count(&query, "top", rows);
    parameters_add(&query, "display", text_of("true"));
    if (!parameters_have(&query, "threshold")) { /* they follow a pick, and a bar has none */
        parameters_add(&query, "checkpoints", text_of("true"));
    }
    const RemoteCall call = {"GET", gathering->name, "/recommendation", .query = &query};
    const bool ok = remote_call(gathering->recommender, &call, error);
    parameters_free(&query);
    return ok;
}

static bool describe(const Gathering *gathering, json_t **experiment, Error *error) {
    return remote_call_json(gathering->recommender,
                            &(RemoteCall){"GET", gathering->name, .path = ""}, experiment, error);
}

/* A ranking may be very long, so the reply is neither parsed nor copied: it becomes the data. */
static bool start_with_answer(Gathering *gathering, Error *error) {
    if (!ask(gathering, error)) {
        return false;
    }
    gathering->data = gathering->recommender->reply;
    gathering->recommender->reply = (Buffer){0};
    buffer_prepend(&gathering->data, text_of("{\"answer\":"));
    gathering->json = (JsonWriter){&gathering->data, .follows_value = true};
    return true;
}

/* Starts the data afresh. `is_steady` says that nothing changed while the answer was asked for. */
static bool add_results(Gathering *gathering, bool *is_steady, Error *error) {
    json_decref(gathering->experiment);
    gathering->experiment = NULL;
    buffer_free(&gathering->data);
    json_t *after = NULL;
    const bool ok = describe(gathering, &gathering->experiment, error) &&
                    start_with_answer(gathering, error) && describe(gathering, &after, error);
    if (ok) {
        json_put_encoded(&gathering->json, "experiment",
                         buffer_text(&gathering->recommender->reply));
    }
    *is_steady = ok && json_equal(gathering->experiment, after);
    json_decref(after);
    return ok;
}

/* Scores may be held for an experiment whose schedule has not arrived. */
static bool add_audit(Gathering *gathering, Error *error) {
    if (*reply_string(gathering->experiment, "id") == '\0') {
        return true;
    }
    Buffer audit = {0};
    const bool ok = audit_report_of_copy(gathering->recommender, gathering->name, &audit, error);
    json_put_encoded(&gathering->json, "audit", buffer_text(&audit));
    buffer_free(&audit);
    return ok;
}

static void add_circumstances(Gathering *gathering, const json_t *notes, bool is_steady) {
    JsonWriter *const json = &gathering->json;
    json_put_flag(json, "is_steady", is_steady);
    json_put_string(json, "version", BLINDPICK_VERSION);
    json_put_count(json, "written", (uint64_t)time(NULL));
    json_begin_array(json, "asked");
    for (size_t index = 0; index < gathering->query->count; index++) {
        const FormPart *const part = &gathering->query->parts[index];
        json_begin_array(json, NULL);
        json_put_string(json, NULL, part->name);
        json_put_text(json, NULL, part->content);
        json_end_array(json);
    }
    json_end_array(json);
    json_begin_array(json, "notes");
    for (size_t index = 0; index < json_array_size(notes); index++) {
        json_put_string(json, NULL, json_string_value(json_array_get(notes, index)));
    }
    json_end_array(json);
}

bool report_write(ClientConnection *connection, const char *name, const Parameters *query,
                  const json_t *notes, const char *path, Error *error) {
    Gathering gathering = {&connection->recommender, name, .query = query};
    bool is_steady = false;
    bool ok = parameters_ok(query, error);
    for (unsigned tries = 0; ok && !is_steady && tries < MOST_TRIES; tries++) {
        ok = add_results(&gathering, &is_steady, error);
    }
    ok = ok && add_audit(&gathering, error);
    if (ok) {
        add_circumstances(&gathering, notes, is_steady);
        json_end_object(&gathering.json);
    }
    ok = ok && report_document(&gathering.data, name, error) &&
         file_write(path, buffer_text(&gathering.data), error);
    json_decref(gathering.experiment);
    buffer_free(&gathering.data);
    return ok;
}
