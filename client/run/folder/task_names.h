/* What the daemons call a task: a pseudonym, or its line where that is no secret. A task that must
 * go out anew is a further copy, such as "line#2". */
#ifndef BLINDPICK_FOLDER_TASK_NAMES_H
#define BLINDPICK_FOLDER_TASK_NAMES_H

#include "client/run/folder/state.h"
#include "common/table/scores/groups.h"

typedef struct {
    const IdTable *lines;
    const TaskGroups *groups; /* of the lines; may be empty */
    uint32_t *order;          /* the shuffled order in which they go out */
    /* private */
    bool are_hidden;
    IdTable stand_ins; /* one a task: its pseudonym, or a hash for where its line will not do */
} TaskNames;

/* Pseudonyms are kept in the state's folder. `asked` are names of `groups`, whose tasks go first.
 * `published` are the names that the experiment has already. Release the names also after a
 * failure. */
bool task_names_open(TaskNames *names, const IdTable *lines, const TaskGroups *groups,
                     const OptionList *asked, const IdTable *published, const State *state,
                     Error *error);

/* NULL for none. */
const char *task_names_group(const TaskNames *names, uint32_t task);

/* Appends the name of a copy, of which the first is 1. */
void task_names_write(const TaskNames *names, uint32_t task, uint64_t copy, Buffer *name);

/* The task of a name, or NO_INDEX. */
uint32_t task_names_find(const TaskNames *names, Text name, uint64_t *copy);

/* The folder's pseudonyms by line, to be released with json_decref; NULL where it has none. */
json_t *task_names_load(const char *folder);

/* Whether `name` is that of a copy of the task, for a reader that has only those, or NULL. */
bool task_name_is_of(Text name, Text line, const json_t *pseudonyms);

void task_names_free(TaskNames *names);

#endif
