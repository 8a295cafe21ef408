#include "client/commands/report/report.h"

#include "client/commands/audit/audit_report.h"
#include "client/commands/report/document.h"
#include "client/http/reply.h"
#include "client/terminal/files.h"
#include "client/terminal/ranking.h"
#include "common/base/version.h"
#include "common/json/json_write.h"

#include <inttypes.h>
#include <math.h>
#include <time.h>

/* As on the page: see experiment.js and checkpoints.js in common/page. */
enum {
    MOST_TRIES = 3,
    CHECKPOINTS = 12,
    LEADING_ROWS = 10
};

typedef struct {
    Remote *recommender;
    const char *name;
    const Parameters *query;
    json_t *experiment;
    json_t *leading; /* the answer with its first rows only */
    Buffer data;
    JsonWriter json; /* into `data` */
} Gathering;

static bool is_named(const FormPart *part, const char *name) {
    return strcmp(part->name, name) == 0;
}

/* The first value, or the absent text. */
static Text asked_for(const Parameters *query, const char *name) {
    for (size_t index = 0; index < query->count; index++) {
        if (is_named(&query->parts[index], name)) {
            return query->parts[index].content;
        }
    }
    return text_of(NULL);
}

/* Asks the question with `top` rows, and with `extra` unless its name is NULL. The reply stays in
 * the remote, and is parsed too where `reply` is not NULL: a whole ranking may be very long. */
static bool ask(const Gathering *gathering, uint64_t top, const char *extra, const char *value,
                json_t **reply, Error *error) {
    Parameters query = {0};
    for (size_t index = 0; index < gathering->query->count; index++) {
        const FormPart *const part = &gathering->query->parts[index];
        if (!is_named(part, "top") && (extra == NULL || !is_named(part, extra))) {
            parameters_add(&query, part->name, part->content);
        }
    }
    parameters_add_count(&query, "top", top);
    if (extra != NULL) {
        parameters_add(&query, extra, text_of(value));
    }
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

/* Without a gap in the question, it takes the page's starting one: a tenth of the contenders' span,
 * rounded down to 1, 2 or 5 times a power of ten. */
static bool add_answer(Gathering *gathering, Error *error) {
    char gap[32] = "";
    if (asked_for(gathering->query, "tolerance").data == NULL &&
        !isnan(reply_number(gathering->leading, "expected_regret"))) {
        const double span = ranking_span(json_object_get(gathering->leading, "ranking"));
        snprintf(gap, sizeof gap, "%.6e", (span > 0 && isfinite(span) ? span : 0.5) / 10);
        const char *const digit = gap[0] >= '5' ? "5" : gap[0] >= '2' ? "2" : "1";
        const char *const exponent = strchr(gap, 'e');
        gap[0] = digit[0];
        memmove(gap + 1, exponent, strlen(exponent) + 1);
        json_put_string(&gathering->json, "starting_tolerance", gap);
    }
    if (!ask(gathering, reply_count(gathering->experiment, "arms"),
             gap[0] == '\0' ? NULL : "tolerance", gap, NULL, error)) {
        return false;
    }
    json_put_encoded(&gathering->json, "answer", buffer_text(&gathering->recommender->reply));
    return true;
}

/* Fills `checkpoints`, evenly spaced after round `before`, up to the first that has every score.
 * Where that comes early, `last` is lowered to it, for a closer look. */
static bool look_back(const Gathering *gathering, uint64_t before, uint64_t *last,
                      json_t *checkpoints, Error *error) {
    const uint64_t rounds = *last > before ? *last - before : 0;
    const uint64_t count = rounds < CHECKPOINTS ? rounds : CHECKPOINTS;
    json_array_clear(checkpoints);
    for (uint64_t index = 1; index <= count; index++) {
        const uint64_t round = before + (2 * rounds * index + count) / (2 * count);
        char through[24];
        snprintf(through, sizeof through, "%" PRIu64, round);
        json_t *then = NULL;
        if (!ask(gathering, 1, "through", through, &then, error)) {
            return false;
        }
        const bool has_all =
            reply_count(then, "feedback") >= reply_count(gathering->leading, "feedback");
        if (json_array_append_new(checkpoints, then) != 0) {
            return FAIL(error, ERROR_NO_MEMORY, "out of memory");
        }
        if (has_all) {
            *last = 2 * index <= count && rounds > count ? round : *last;
            break;
        }
    }
    return true;
}

static bool add_checkpoints(Gathering *gathering, Error *error) {
    const Text since = asked_for(gathering->query, "since");
    const uint64_t first = since.data == NULL ? 1 : strtoull(since.data, NULL, 10);
    const bool has_moved = *reply_string(gathering->leading, "arm") != '\0' &&
                           reply_count(gathering->leading, "feedback") > 0;
    json_t *const checkpoints = json_array();
    uint64_t last = has_moved ? reply_count(gathering->leading, "rounds") : 0;
    bool ok = true;
    for (uint64_t looked = 0; ok && looked != last;) {
        looked = last;
        ok = look_back(gathering, first > 0 ? first - 1 : 0, &last, checkpoints, error);
    }
    json_put_tree(&gathering->json, "checkpoints", checkpoints);
    return ok;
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
    const bool ok = ask(gathering, LEADING_ROWS, NULL, NULL, &gathering->leading, error) &&
                    add_answer(gathering, error) && describe(gathering, &after, error);
    *is_steady = ok && json_equal(gathering->experiment, after);
    json_decref(after);
    return ok;
}

/* A recommender of release 0.1.0 keeps its copy to itself, and still gets a report. */
static bool add_audit(Gathering *gathering, Error *error) {
    JsonWriter *const json = &gathering->json;
    Buffer audit = {0};
    const bool is_audited =
        audit_report_of_copy(gathering->recommender, gathering->name, &audit, error);
    if (is_audited) {
        json_put_encoded(json, "audit", buffer_text(&audit));
    } else {
        json_begin_object(json, "audit");
        json_put_string(json, "verdict", "unchecked");
        json_put_string(json, "summary", error->detail);
        json_end_object(json);
    }
    buffer_free(&audit);
    return is_audited || error->kind == ERROR_UNSUPPORTED || error->kind == ERROR_NOT_FOUND;
}

static void add_circumstances(Gathering *gathering, const char *const *notes, bool is_steady) {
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
    for (; notes != NULL && *notes != NULL; notes++) {
        json_put_string(json, NULL, *notes);
    }
    json_end_array(json);
}

bool report_write(ClientConnection *connection, const char *name, const Parameters *query,
                  const char *const *notes, const char *path, Error *error) {
    Gathering gathering = {&connection->recommender, name, .query = query};
    bool is_steady = false;
    bool ok = parameters_ok(query, error);
    for (unsigned tries = 0; ok && !is_steady && tries < MOST_TRIES; tries++) {
        ok = add_results(&gathering, &is_steady, error);
    }
    Buffer document = {0};
    ok = ok && add_checkpoints(&gathering, error) && add_audit(&gathering, error);
    if (ok) {
        add_circumstances(&gathering, notes, is_steady);
        json_end_object(&gathering.json);
        report_document(&document, name, json_object_get(gathering.leading, "arms"),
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
