#include "client/run/task_file.h"

#include "client/http/reply.h"
#include "client/terminal/files.h"
#include "client/terminal/reading_print.h"
#include "common/json/json_write.h"

#define BATCH_BYTES (8 * MEBIBYTE)

bool task_file_read(const RunRequest *request, IdTable *tasks, TaskGroups *groups, Error *error) {
    const char *const path = request->tasks_path;
    uint32_t unused = 0;
    if (path == NULL) { /* A command without a task has one all the same, which it repeats. */
        return ids_intern(tasks, text_of("trial"), &unused, error);
    }
    if (request->group_column == NULL) {
        return file_read_ids(path, tasks, error);
    }
    Buffer content = {0};
    bool ok =
        file_read(path, &content, error) &&
        (groups_read_tasks(buffer_text(&content), request->group_column, tasks, groups, error) ||
         FAIL_AT(error, "%s", file_label(path)));
    buffer_free(&content);
    for (size_t index = 0; ok && index < request->groups.count; index++) {
        const char *const name = request->groups.items[index];
        ok = ids_find(&groups->names, text_of(name)) != NO_INDEX ||
             FAIL(error, ERROR_INVALID, "no task of %s is in the group '%s'", file_label(path),
                  name);
    }
    return ok && reading_print_lookalikes(&groups->names, "groups", error) &&
           (tasks->count > 0 || FAIL(error, ERROR_INVALID, "%s is empty", file_label(path)));
}

typedef struct {
    const TaskNames *names;
    Remote *recommender;
    const char *experiment;
    json_t *rows; /* of the export, by task: one of its rows, with the group that it is to have */
} Regrouping;

static bool regroup_row(void *context, json_t *row, Error *error) {
    const Regrouping *const work = context;
    const char *const status = reply_string(row, "status");
    const char *const name = reply_string(row, "task");
    uint64_t copy = 1;
    const uint32_t task = task_names_find(work->names, text_of(name), &copy);
    const char *const group = task == NO_INDEX ? NULL : task_names_group(work->names, task);
    if (group == NULL || strcmp(group, reply_string(row, "group")) == 0 ||
        strcmp(status, "held") == 0 || strcmp(status, "rejected") == 0) {
        return true;
    }
    return (json_object_set_new(row, "group", json_string(group)) == 0 &&
            json_object_set(work->rows, name, row) == 0) ||
           FAIL(error, ERROR_NO_MEMORY, "out of memory");
}

static bool send_rows(const Regrouping *work, Error *error) {
    Buffer body = {0};
    bool ok = true;
    for (void *next = json_object_iter(work->rows); ok && next != NULL;) {
        buffer_truncate(&body, 0);
        JsonWriter json = json_writer(&body);
        json_begin_array(&json, NULL);
        for (; next != NULL && body.size < BATCH_BYTES;
             next = json_object_iter_next(work->rows, next)) {
            json_put_tree(&json, NULL, json_incref(json_object_iter_value(next)));
        }
        json_end_array(&json);
        const RemoteCall call = {"PUT", work->experiment, "/feedback", .body = buffer_text(&body)};
        ok = buffer_ok(&body, error) && remote_call(work->recommender, &call, error);
    }
    buffer_free(&body);
    return ok;
}

bool task_file_send_groups(const TaskNames *names, Remote *recommender, const char *experiment,
                           Error *error) {
    if (names->groups->names.count == 0) {
        return true;
    }
    Regrouping work = {names, recommender, experiment, json_object()};
    const bool ok =
        remote_export(recommender, experiment, "/feedback", regroup_row, &work, error) &&
        send_rows(&work, error);
    json_decref(work.rows);
    return ok;
}
