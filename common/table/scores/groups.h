/* A table that puts each task in a group: columns "task" and "group", or else its only two. */
#ifndef BLINDPICK_SCORES_GROUPS_H
#define BLINDPICK_SCORES_GROUPS_H

#include "common/base/ids.h"

typedef struct {
    IdTable names;     /* the groups that have one of the tasks, in order of appearance */
    uint32_t *of_task; /* a number in `names` for each task; NO_INDEX where its cell is empty */
} TaskGroups;

/* Every one of `tasks` must have a row, and those that do not are named. Rows for other tasks are
 * ignored. Release `groups` also after a failure. */
bool groups_read(Text file, const IdTable *tasks, TaskGroups *groups, Error *error);

/* For a table of the tasks themselves, which are added to `tasks`. It has their groups in `column`.
 */
bool groups_read_tasks(Text file, const char *column, IdTable *tasks, TaskGroups *groups,
                       Error *error);

/* The same from JSON: an array with a group for each task, or an object of them by task id. A task
 * with null is in none. */
bool groups_read_json(Text json, const IdTable *tasks, TaskGroups *groups, Error *error);

void groups_free(TaskGroups *groups);

#endif
