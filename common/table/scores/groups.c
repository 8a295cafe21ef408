#include "common/table/scores/groups.h"

#include "common/base/memory.h"
#include "common/json/fields.h"
#include "common/json/json_read.h"
#include "common/table/cells/table_columns.h"
#include "common/table/scores/id_list.h"

#define UNLISTED (NO_INDEX - 1)

typedef struct {
    const IdTable *tasks;
    TaskGroups *groups;
    Table table; /* unless they come as a JSON value */
    TableKey task;
    TableKey group;
    const char *column; /* of the groups, or NULL for the usual one */
    IdTable *listed;    /* `tasks`, while they are being read */
} GroupSource;

static bool find_columns(GroupSource *source, Error *error) {
    const Table *const table = &source->table;
    size_t *const task = source->task.columns;
    size_t *const group = source->group.columns;
    if (!columns_guess(table, "task", HOLDS_TASKS, task, error) ||
        !(source->column == NULL ? columns_find(table, text_of("group"), group, error)
                                 : columns_require(table, text_of(source->column), group, error))) {
        return false;
    }
    if (table->width == 2) {
        *task = *group == 0 || (*task == 1 && source->column == NULL);
        *group = 1 - *task;
    }
    return (*task != NO_COLUMN && *group != NO_COLUMN && *task != *group) ||
           columns_advise(table,
                          source->column == NULL
                              ? "expected the columns task and group"
                              : "expected a column task beside that of the groups",
                          error);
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

static bool read_row(void *context, Error *error) {
    GroupSource *const source = context;
    Text id;
    Text name;
    if (!table_read_id(&source->table, &source->task, &id, error) ||
        !table_read_key(&source->table, &source->group, &name, error)) {
        return false;
    }
    const uint32_t task = ids_find(source->tasks, id);
    return task == NO_INDEX || place_task(source->groups, task, name, error);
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

static bool list_task(void *context, Error *error) {
    GroupSource *const source = context;
    Text id;
    uint32_t task = 0;
    return table_read_id(&source->table, &source->task, &id, error) &&
           ids_intern(source->listed, id, &task, error);
}

static bool read_rows(GroupSource source, Text file, Error *error) {
    source.task.count = source.group.count = 1;
    const bool ok = table_open(&source.table, file, &(TableOptions){0}, NULL, error) &&
                    find_columns(&source, error) &&
                    table_read_rows(&source.table, source.listed != NULL ? list_task : read_row,
                                    &source, error);
    table_close(&source.table);
    return ok;
}

bool groups_read(Text file, const IdTable *tasks, TaskGroups *groups, Error *error) {
    return start_groups(tasks, groups, error) &&
           read_rows((GroupSource){.tasks = tasks, .groups = groups}, file, error) &&
           check_all_listed(tasks, groups, "row", error);
}

bool groups_read_tasks(Text file, const char *column, IdTable *tasks, TaskGroups *groups,
                       Error *error) {
    return read_rows((GroupSource){.column = column, .listed = tasks}, file, error) &&
           start_groups(tasks, groups, error) &&
           read_rows((GroupSource){.tasks = tasks, .groups = groups, .column = column}, file,
                     error);
}

static bool visit_item(void *context, size_t task, json_t *item, Error *error) {
    const GroupSource *const grouping = context;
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
    const uint32_t task = ids_find(((const GroupSource *)context)->tasks, id);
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
    GroupSource grouping = {.tasks = tasks, .groups = groups};
    return (by_id ? json_read_members(json, visit_member, &grouping, error)
                  : json_read_items(json, visit_item, &grouping, error)) &&
           check_all_listed(tasks, groups, "group", error);
}

void groups_free(TaskGroups *groups) {
    ids_free(&groups->names);
    free(groups->of_task);
    *groups = (TaskGroups){0};
}
