/* What tasks have in common: a subject, a language, a passage. A task has at most one group. */
#ifndef BLINDPICK_SUMMARY_GROUPING_H
#define BLINDPICK_SUMMARY_GROUPING_H

#include "common/estimate/summary/statistics.h"

/* Start from {0}. */
typedef struct {
    IdTable names;
    IdTable members; /* tasks, and rounds whose task has no id or is not known yet */
    /* private */
    uint32_t *of_members;
    size_t capacity;
    bool has_rounds; /* among the members */
} Grouping;

/* What stands for a task: its id, or else its round, in bytes that no id has. They
 * are stored. It borrows from `task` or `space`. */
typedef struct {
    char bytes[1 + sizeof(uint64_t)];
} MemberSpace;

Text group_member(Text task, uint64_t round, MemberSpace *space);

/* The name, or the absent text. Valid until the next is set. */
Text grouping_find(const Grouping *groups, Text member);

/* That of a row's task or, failing that, of the first of the task's rounds that has one. */
Text grouping_of_row(const Grouping *groups, const ScheduleLog *log, Text task, uint64_t round);

/* Sets or replaces the member's group. */
bool grouping_set(Grouping *groups, Text member, Text name, Error *error);

/* A copy in the arena: check arena_ok. `observed` has the ids of the tasks that the log lacks. */
GroupList grouping_list(const Grouping *groups, const ScheduleLog *log, const Text *observed,
                        size_t task_numbers, Arena *arena);

/* The number of the group with that name, or NO_INDEX. */
uint32_t group_list_find(const GroupList *list, const char *name);

size_t grouping_memory(const Grouping *groups);
void grouping_free(Grouping *groups);

#endif
