#include "client/commands/report/report.h"

#include "client/commands/audit/audit_report.h"
#include "client/commands/report/document.h"
#include "client/http/reply.h"
#include "client/terminal/files.h"
#include "common/base/version.h"
#include "common/json/json_write.h"

#include <time.h>

enum {
    MOST_TRIES = 3
};

typedef struct {
    Remote *recommender;
    const char *name;
    const Parameters *query;
    json_t *experiment;
    json_t *leading; /* the answer without its ranking */
    Buffer data;
    JsonWriter json; /* into `data` */
} Gathering;

/* A whole ranking may be very long, so it is not parsed: with a NULL `reply`, it stays in the
 * remote. The checkpoints come with it. */
static bool ask(const Gathering *gathering, uint64_t top, json_t **reply, Error *error) {
    Parameters query = {0};
    for (size_t index = 0; index < gathering->query->count; index++) {
        const FormPart *const part = &gathering->query->parts[index];
        if (strcmp(part->name, "top") != 0) {
            parameters_add(&query, part->name, part->content);
        }
    }
    parameters_add_count(&query, "top", top);
    parameters_add(&query, "display", text_of("true"));
    parameters_add(&query, "checkpoints", text_of(reply == NULL ? "true" : "false"));
    const RemoteCall call = {"GET", gathering->name, "/recommendation", .query = &query};
    const bool ok = reply == NULL ? remote_call(gathering->recommender, &call, error)
                                  : remote_call_json(gathering->recommender, &call, reply, error);
    parameters_free(&query);
    return ok;
}

static bool describe(const Gathering *gathering, json_t **experiment, Error *error) {
    return remote_call_json(gathering->recommender,
                            &(RemoteCall){"GET", gathering->name, .path = ""}, experiment, error);
}

static bool add_answer(Gathering *gathering, Error *error) {
    if (!ask(gathering, reply_count(gathering->experiment, "arms"), NULL, error)) {
        return false;
    }
    json_put_encoded(&gathering->json, "answer", buffer_text(&gathering->recommender->reply));
    buffer_free(&gathering->recommender->reply);
    return true;
}

/* Starts the data afresh. `is_steady` says that nothing changed while the answer was asked for. */
static bool add_results(Gathering *gathering, bool *is_steady, Error *error) {
    json_decref(gathering->experiment);
    json_decref(gathering->leading);
    gathering->experiment = gathering->leading = NULL;
    buffer_truncate(&gathering->data, 0);
    gathering->json = json_writer(&gathering->data);
    json_begin_object(&gathering->json, NULL);
    if (!describe(gathering, &gathering->experiment, error)) {
        return false;
    }
    json_put_encoded(&gathering->json, "experiment", buffer_text(&gathering->recommender->reply));
    json_t *after = NULL;
    const bool ok = ask(gathering, 0, &gathering->leading, error) && add_answer(gathering, error) &&
                    describe(gathering, &after, error);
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
    Buffer document = {0};
    ok = ok && add_audit(&gathering, error);
    if (ok) {
        add_circumstances(&gathering, notes, is_steady);
        json_end_object(&gathering.json);
        report_document(&document, name, json_object_get(gathering.leading, "display"),
                        buffer_text(&gathering.data));
    }
    ok = ok && buffer_ok(&gathering.data, error) && buffer_ok(&document, error) &&
         file_write(path, buffer_text(&document), error);
    json_decref(gathering.experiment);
    json_decref(gathering.leading);
    buffer_free(&gathering.data);
    buffer_free(&document);
    return ok;
}
