#include "common/estimate/summary/grouping.h"

#include "common/base/array.h"

#include <stdlib.h>

Text group_member(Text task, uint64_t round, MemberSpace *space) {
    space->bytes[0] = '\0';
    for (size_t index = 0; index < sizeof round; index++) {
        space->bytes[1 + index] = (char)(round >> (8 * index));
    }
    return task.data != NULL ? task : (Text){space->bytes, sizeof space->bytes};
}

static uint32_t number_of(const Grouping *groups, Text member) {
    const uint32_t index = ids_find(&groups->members, member);
    return index == NO_INDEX ? NO_INDEX : groups->of_members[index];
}

Text grouping_find(const Grouping *groups, Text member) {
    const uint32_t number = number_of(groups, member);
    return number == NO_INDEX ? text_of(NULL) : ids_get(&groups->names, number);
}

Text grouping_of_row(const Grouping *groups, const ScheduleLog *log, Text task, uint64_t round) {
    MemberSpace space;
    Text name = grouping_find(groups, group_member(task, round, &space));
    if (name.data != NULL || task.data == NULL || !groups->has_rounds) {
        return name;
    }
    for (uint32_t each = log_last_round_of(log, task); each != 0;
         each = log->rounds[each - 1].previous_of_task) {
        const Text earlier = grouping_find(groups, group_member(text_of(NULL), each, &space));
        name = earlier.data != NULL ? earlier : name;
    }
    return name;
}

bool grouping_set(Grouping *groups, Text member, Text name, Error *error) {
    uint32_t number = 0;
    uint32_t index = 0;
    if (!ARRAY_RESERVE(groups->of_members, groups->capacity, groups->members.count + 1, error) ||
        !ids_intern(&groups->names, name, &number, error) ||
        !ids_intern(&groups->members, member, &index, error)) {
        return false;
    }
    groups->of_members[index] = number;
    groups->has_rounds |= member.data[0] == '\0';
    return true;
}

static int compare_names(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

uint32_t group_list_find(const GroupList *list, const char *name) {
    const char *const *const found =
        list->count == 0
            ? NULL
            : (const char *const *)bsearch((const void *)&name, (const void *)list->names,
                                           list->count, sizeof name, compare_names);
    return found == NULL ? NO_INDEX : (uint32_t)(found - list->names);
}

/* Writes copies of the names in order, and where each has gone. */
static void sort_names(const IdTable *known, const char **names, uint32_t *places, Arena *arena) {
    size_t bytes = 0;
    for (uint32_t number = 0; number < known->count; number++) {
        bytes += ids_get(known, number).size + 1;
    }
    char *spare = ARENA_NEW(arena, char, bytes);
    if (spare == NULL) {
        return;
    }
    for (uint32_t number = 0; number < known->count; number++) {
        const Text name = ids_get(known, number);
        names[number] = memcpy(spare, name.data, name.size);
        spare += name.size + 1;
    }
    qsort((void *)names, known->count, sizeof *names, compare_names);
    for (uint32_t place = 0; place < known->count; place++) {
        places[ids_find(known, text_of(names[place]))] = place;
    }
}

static uint32_t place_of(const Grouping *groups, const uint32_t *places, Text member) {
    const uint32_t number = number_of(groups, member);
    return number == NO_INDEX ? NO_INDEX : places[number];
}

GroupList grouping_list(const Grouping *groups, const ScheduleLog *log, const Text *observed,
                        size_t task_numbers, Arena *arena) {
    const size_t count = groups->names.count;
    if (count == 0) {
        return (GroupList){0};
    }
    const char **const names = ARENA_NEW(arena, const char *, count);
    uint32_t *const places = ARENA_NEW(arena, uint32_t, count);
    uint32_t *const of_tasks = ARENA_NEW(arena, uint32_t, task_numbers);
    uint32_t *const of_rounds = ARENA_NEW(arena, uint32_t, log->round_count + 1);
    if (arena->failed) {
        return (GroupList){0};
    }
    sort_names(&groups->names, names, places, arena);
    const IdTable *const scheduled = &log->task_ids;
    for (uint32_t task = 0; task < task_numbers; task++) {
        of_tasks[task] = place_of(groups, places,
                                  task < scheduled->count ? ids_get(scheduled, task)
                                                          : observed[task - scheduled->count]);
    }
    MemberSpace space;
    for (uint64_t round = 1; round <= log->round_count; round++) {
        const uint32_t task = log->rounds[round - 1].task;
        uint32_t *const group = task == NO_INDEX ? &of_rounds[round] : &of_tasks[task];
        if (task == NO_INDEX || *group == NO_INDEX) {
            *group = place_of(groups, places, group_member(text_of(NULL), round, &space));
        }
    }
    return (GroupList){count, names, of_tasks, of_rounds};
}

size_t grouping_memory(const Grouping *groups) {
    return ids_memory(&groups->names) + ids_memory(&groups->members) +
           groups->capacity * sizeof *groups->of_members;
}

void grouping_free(Grouping *groups) {
    ids_free(&groups->names);
    ids_free(&groups->members);
    free(groups->of_members);
    *groups = (Grouping){0};
}
