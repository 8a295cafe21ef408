#include "common/table/scores/groups.h"

#include "common/base/memory.h"
#include "common/json/fields.h"
#include "common/json/json_read.h"
#include "common/table/cells/table_columns.h"
#include "common/table/scores/id_list.h"

#define UNLISTED (NO_INDEX - 1)

static bool find_columns(const Table *table, TableKey *task, TableKey *group, Error *error) {
    *task = *group = (TableKey){.count = 1};
    if (!columns_guess(table, "task", HOLDS_TASKS, task->columns, error) ||
        !columns_find(table, text_of("group"), group->columns, error)) {
        return false;
    }
    if (table->width == 2) {
        task->columns[0] = task->columns[0] == 1 || group->columns[0] == 0;
        group->columns[0] = 1 - task->columns[0];
    }
    return (task->columns[0] != NO_COLUMN && group->columns[0] != NO_COLUMN) ||
           columns_refuse(table, "expected the columns task and group", error);
}

static bool place_task(TaskGroups *groups, uint32_t task, Text name, Error *error) {
    uint32_t group = NO_INDEX;
    if (name.data != NULL && !ids_intern(&groups->names, name, &group, error)) {
        return false;
    }
    if (groups->of_task[task] != UNLISTED && groups->of_task[task] != group) {
        return FAIL(error, ERROR_INVALID, "an earlier row put this task in another group");
    }
    groups->of_task[task] = group;
    return true;
}

static bool read_rows(Table *table, const IdTable *tasks, TaskGroups *groups, Error *error) {
    TableKey task_key;
    TableKey group_key;
    if (!find_columns(table, &task_key, &group_key, error)) {
        return false;
    }
    while (table_next(table, error)) {
        if (table_ended(table)) {
            return true;
        }
        Text id;
        Text name;
        if (!table_check_row(table, error) || !table_read_id(table, &task_key, &id, error) ||
            !table_read_key(table, &group_key, &name, error)) {
            return table_locate(table, error);
        }
        const uint32_t task = ids_find(tasks, id);
        if (task != NO_INDEX && !place_task(groups, task, name, error)) {
            return table_locate(table, error);
        }
    }
    return false;
}

static bool start_groups(const IdTable *tasks, TaskGroups *groups, Error *error) {
    *groups = (TaskGroups){.of_task = memory_new(tasks->count, sizeof(uint32_t), error)};
    for (size_t task = 0; groups->of_task != NULL && task < tasks->count; task++) {
        groups->of_task[task] = UNLISTED;
    }
    return groups->of_task != NULL;
}

static bool check_all_listed(const IdTable *tasks, const TaskGroups *groups, const char *item,
                             Error *error) {
    IdSample unlisted = {0};
    for (uint32_t task = 0; task < tasks->count; task++) {
        if (groups->of_task[task] == UNLISTED) {
            id_sample_add(&unlisted, ids_get(tasks, task));
        }
    }
    return unlisted.count == 0 || FAIL(error, ERROR_INVALID, "there is no %s for task %s", item,
                                       id_sample_finish(&unlisted));
}

bool groups_read(Text file, const IdTable *tasks, TaskGroups *groups, Error *error) {
    if (!start_groups(tasks, groups, error)) {
        return false;
    }
    Table table;
    const bool ok = table_open(&table, file, &(TableOptions){0}, NULL, error) &&
                    read_rows(&table, tasks, groups, error);
    table_close(&table);
    return ok && check_all_listed(tasks, groups, "row", error);
}

typedef struct {
    const IdTable *tasks;
    TaskGroups *groups;
} Grouping;

static bool visit_item(void *context, size_t task, json_t *item, Error *error) {
    const Grouping *const grouping = context;
    if (task >= grouping->tasks->count) {
        return FAIL(error, ERROR_INVALID, "it has more items than the %zu tasks",
                    grouping->tasks->count);
    }
    Id name = {0};
    return ((json_is_null(item) || value_read_id(item, &name, error)) &&
            place_task(grouping->groups, (uint32_t)task, name.text, error)) ||
           FAIL_AT(error, "task '%s'", ids_get(grouping->tasks, (uint32_t)task).data);
}

static bool visit_member(void *context, Text id, json_t *value, Error *error) {
    const uint32_t task = ids_find(((const Grouping *)context)->tasks, id);
    return task == NO_INDEX || visit_item(context, task, value, error);
}

bool groups_read_json(Text json, const IdTable *tasks, TaskGroups *groups, Error *error) {
    if (!start_groups(tasks, groups, error)) {
        return false;
    }
    const bool by_id = json_text_is_object(json);
    if (!by_id && !json_text_is_array(json)) {
        return FAIL(error, ERROR_INVALID,
                    "expected an array with a group for each task, or an object of them by id");
    }
    Grouping grouping = {tasks, groups};
    return (by_id ? json_read_members(json, visit_member, &grouping, error)
                  : json_read_items(json, visit_item, &grouping, error)) &&
           check_all_listed(tasks, groups, "group", error);
}

void groups_free(TaskGroups *groups) {
    ids_free(&groups->names);
    free(groups->of_task);
    *groups = (TaskGroups){0};
}
