/* The schedule route. Its carrier must learn nothing of feedback, so every reply here, errors
 * included, is made from the page and the stored schedule alone. */
#include "common/documents/page_query.h"
#include "common/documents/schedule_import.h"
#include "common/json/fields.h"
#include "server/daemon/compute.h"
#include "server/recommender/feedback/join_held.h"
#include "server/recommender/handlers.h"

typedef struct {
    Text body;
    SchedulePage page;
    Buffer *out;
} Import;

static bool write_position(Buffer *out, uint64_t revision, uint64_t rounds, Error *error) {
    JsonWriter json = json_writer(out);
    json_begin_object(&json, NULL);
    json_put_count(&json, "revision", revision);
    json_put_count(&json, "rounds", rounds);
    json_end_object(&json);
    return buffer_ok(out, error);
}

static bool append(void *change, const Entry *entry, Error *error) {
    return experiment_append(entry, change, error);
}

static bool import_page(void *context, Change *change, Error *error) {
    Import *const import = context;
    SchedulePage *const page = &import->page;
    StoredSchedule *const schedule = &((RecommenderState *)change->state)->schedule;
    const uint64_t known = schedule->log.revision;
    if (!schedule_page_follows(page, schedule->id, &schedule->log, error)) {
        return false;
    }
    if (!stored_schedule_started(schedule)) {
        stored_schedule_start(schedule, page->id, &page->settings, change);
    }
    bool has_mean = false;
    if (!schedule_page_import(page, &schedule->log, append, change, error) ||
        !schedule_page_has_mean(page, &schedule->log, &has_mean, error)) {
        return false;
    }
    if (has_mean) {
        experiment_replace_mean(&page->mean_kernel, change);
    }
    change_mark_imported(change);
    return (schedule->log.revision == known ||
            join_held_rewards(known, page->more, change, error)) &&
           write_position(import->out, schedule->log.revision, schedule->log.round_count, error);
}

static bool read_page(void *context, Error *error) {
    Import *const import = context;
    return schedule_read_page(import->body, &import->page, error);
}

bool handle_import(void *store, const Request *request, Reply *reply, Error *error) {
    Import import = {.body = request->body, .out = &reply->body};
    const bool ok = compute_run(read_page, &import, error) &&
                    store_write(store, request->name, MAY_CREATE, import_page, &import, error);
    if (!ok && error->kind == ERROR_SCHEDULE_OTHER_ID) {
        Error unseen; /* a quota may refuse the note, and the carrier must not learn that */
        experiment_note_replacement(store, request->name, import.page.id, &unseen);
    }
    schedule_page_free(&import.page);
    return ok;
}

/* An experiment that has only held rewards must read exactly like one that is not there. */
static bool hide_unstarted(const char *name, Error *error) {
    return error->kind == ERROR_NOT_FOUND &&
           FAIL(error, ERROR_NOT_FOUND, "there is no experiment '%s'", name);
}

static bool check_started(const char *id, Error *error) {
    return id[0] != '\0' || FAIL(error, ERROR_NOT_FOUND, "not started");
}

/* A relay asks this of every idle experiment, so it loads nothing and waits for no turn. */
bool handle_position(void *store, const Request *request, Reply *reply, Error *error) {
    const char *id = NULL;
    if (!fields_read_text(request->query, &(Field){"id", .string = &id}, 1, error)) {
        return false;
    }
    Summary summary;
    if (!store_summary(store, request->name, &summary, error) ||
        !check_started(summary.id, error)) {
        return hide_unstarted(request->name, error);
    }
    return (id == NULL || schedule_check_id(id, summary.id, error)) &&
           write_position(&reply->body, summary.revision, summary.rounds, error);
}

static bool write_copy(void *query, void *state, Error *error) {
    const StoredSchedule *const schedule = &((const RecommenderState *)state)->schedule;
    return check_started(schedule->id, error) &&
           page_query_answer(query, schedule->id, &schedule->log, error);
}

bool handle_copy(void *store, const Request *request, Reply *reply, Error *error) {
    PageQuery query;
    return page_query_read(request->query, &reply->body, &query, error) &&
           (store_read(store, request->name, write_copy, &query, error) ||
            hide_unstarted(request->name, error));
}
