#include "client/run/gold_file.h"

#include "client/http/gold_upload.h"
#include "client/terminal/answer_files.h"
#include "client/terminal/files.h"

bool run_gold_read(RunGold *gold, const char *path, const IdTable *tasks, Error *error) {
    if (path == NULL || !gold_file_read(&gold->file, path, &(TableOptions){0}, error)) {
        return path == NULL;
    }
    for (uint32_t task = 0; task < tasks->count; task++) {
        if (gold_label(&gold->file.gold, ids_get(tasks, task)) != NO_INDEX) {
            return true;
        }
    }
    return FAIL(error, ERROR_INVALID, "%s has the right answer of no line of --tasks",
                file_label(path));
}

static bool add_copy(const RunGold *gold, const TaskNames *names, uint32_t task, uint64_t copy,
                     Gold *named, Error *error) {
    const uint32_t label = gold_label(&gold->file.gold, ids_get(names->lines, task));
    if (label == NO_INDEX) {
        return true;
    }
    Buffer name = {0};
    task_names_write(names, task, copy, &name);
    const bool ok = buffer_ok(&name, error) && gold_set(named, buffer_text(&name), label, error);
    buffer_free(&name);
    return ok;
}

bool run_gold_send(RunGold *gold, const Plan *plan, Remote *recommender, const char *experiment,
                   Error *error) {
    if (gold->file.gold.standing == 0) {
        return true;
    }
    const IdTable *const drawn = &plan->log->task_ids;
    Gold named = {0};
    bool ok = true;
    for (uint32_t task = 0; ok && !gold->has_sent_lines && task < plan->names->lines->count;
         task++) {
        ok = add_copy(gold, plan->names, task, 1, &named, error);
    }
    for (uint32_t at = gold->tasks_seen; ok && at < drawn->count; at++) {
        uint64_t copy = 1;
        const uint32_t task = task_names_find(plan->names, ids_get(drawn, at), &copy);
        ok =
            task == NO_INDEX || copy == 1 || add_copy(gold, plan->names, task, copy, &named, error);
    }
    ok = ok && gold_upload(recommender, experiment, &named, &gold->file.labels, error);
    if (ok) {
        gold->has_sent_lines = true;
        gold->tasks_seen = (uint32_t)drawn->count;
    }
    gold_free(&named);
    return ok;
}
