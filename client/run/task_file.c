#include "client/run/task_file.h"

#include "client/http/reply.h"
#include "client/http/row_upload.h"
#include "client/terminal/files.h"
#include "client/terminal/reading_print.h"
#include "common/estimate/answer.h"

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

bool task_file_check_bar(const RunRequest *request, const IdTable *tasks, const TaskGroups *groups,
                         Error *error) {
    /* An experiment that is joined may have scores on other tasks. */
    if (!request->has_threshold || request->finite || !request_has_arms(request)) {
        return true;
    }
    const bool counts_groups = groups->names.count > 0 && request->groups.count == 0;
    size_t single_tasks = 0;
    for (size_t task = 0; task < tasks->count; task++) {
        single_tasks += !counts_groups || groups->of_task[task] == NO_INDEX;
    }
    const size_t count = single_tasks + (counts_groups ? groups->names.count : 0);
    return count >= FEWEST_TASKS || (request->repeat && single_tasks > 0) ||
           FAIL(error, ERROR_INVALID,
                "no budget could settle --threshold: that takes %d %s, and %s has %zu. Add more, "
                "or ask about these alone with %s",
                FEWEST_TASKS, counts_groups ? "groups" : "tasks", file_label(request->tasks_path),
                count, counts_groups ? "--group for each, or --finite" : "--finite");
}

typedef struct {
    const TaskNames *names;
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

bool task_file_send_groups(const TaskNames *names, Remote *recommender, const char *experiment,
                           Error *error) {
    if (names->groups->names.count == 0) {
        return true;
    }
    Regrouping work = {names, json_object()};
    const bool ok = remote_export(recommender, experiment, "/feedback", regroup_row, &work, error);
    RowUpload upload = {recommender, {"PUT", experiment, .path = "/feedback"}, .error = error};
    const char *task = NULL;
    json_t *row = NULL;
    json_object_foreach(work.rows, task, row) {
        if (ok && row_upload_next(&upload)) {
            json_put_tree(&upload.json, NULL, json_incref(row));
        }
    }
    json_decref(work.rows);
    return row_upload_finish(&upload) && ok;
}
