#include "common/estimate/summary/observed.h"

#include "common/base/array.h"
#include "common/base/memory.h"

#include <stdlib.h>
#include <xxhash.h>

/* The slot that holds the pair, or the empty one where it belongs. An IdTable would keep a copy of
 * each pair, larger than its score. The seed is an address, which callers cannot know. */
static uint32_t *slot_of(const ObservedScores *scores, uint32_t arm, uint32_t task) {
    const uint32_t pair[] = {arm, task};
    for (size_t at = XXH3_64bits_withSeed(pair, sizeof pair, (uintptr_t)scores->slots);; at++) {
        uint32_t *const slot = &scores->slots[at & (scores->slot_count - 1)];
        if (*slot == 0 ||
            (scores->items[*slot - 1].arm == arm && scores->items[*slot - 1].task == task)) {
            return slot;
        }
    }
}

static bool make_room(ObservedScores *scores, Error *error) {
    if (3 * scores->count >= 2 * scores->slot_count) {
        const size_t slot_count = scores->slot_count == 0 ? 16 : 2 * scores->slot_count;
        uint32_t *const slots = memory_new(slot_count, sizeof *slots, error);
        if (slots == NULL) {
            return false;
        }
        free(scores->slots);
        scores->slots = slots;
        scores->slot_count = slot_count;
        for (uint32_t index = 0; index < scores->count; index++) {
            *slot_of(scores, scores->items[index].arm, scores->items[index].task) = index + 1;
        }
    }
    return ARRAY_RESERVE(scores->items, scores->capacity, scores->count + 1, error) &&
           ARRAY_RESERVE(scores->order, scores->order_capacity, scores->count + 1, error);
}

const ObservedScore *observed_find(const ObservedScores *scores, uint32_t arm, Text task) {
    const uint32_t number = ids_find(&scores->tasks, task);
    const uint32_t place = number == NO_INDEX ? 0 : *slot_of(scores, arm, number);
    return place == 0 ? NULL : &scores->items[place - 1];
}

bool observed_set(ObservedScores *scores, uint32_t arm, Text task, double reward, Error *error) {
    uint32_t number = 0;
    if (!make_room(scores, error) || !ids_intern(&scores->tasks, task, &number, error)) {
        return false;
    }
    uint32_t *const slot = slot_of(scores, arm, number);
    scores->standing += *slot == 0 || scores->items[*slot - 1].retracted;
    if (*slot == 0) {
        *slot = (uint32_t)++scores->count;
    }
    scores->items[*slot - 1] =
        (ObservedScore){.arm = arm & INT32_MAX, .task = number, .reward = reward};
    return true;
}

void observed_retract(ObservedScores *scores, size_t index) {
    scores->standing -= !scores->items[index].retracted;
    scores->items[index].retracted = true;
}

static int compare_tasks(const void *left, const void *right, void *tasks) {
    return strcmp(ids_get(tasks, *(const uint32_t *)left).data,
                  ids_get(tasks, *(const uint32_t *)right).data);
}

static int compare_arms(const void *left, const void *right, void *items) {
    const uint32_t a = ((const ObservedScore *)items)[*(const uint32_t *)left].arm;
    const uint32_t b = ((const ObservedScore *)items)[*(const uint32_t *)right].arm;
    return (a > b) - (a < b);
}

/* The tasks are sorted, the scores are dealt to them, and each task's are sorted. */
static void put_in_order(ObservedScores *scores, Arena *arena) {
    const size_t task_count = scores->tasks.count;
    uint32_t *const tasks = ARENA_NEW(arena, uint32_t, task_count);
    uint32_t *const next = ARENA_NEW(arena, uint32_t, task_count); /* a place in `order` */
    if (tasks == NULL || next == NULL) {
        return;
    }
    for (uint32_t task = 0; task < task_count; task++) {
        tasks[task] = task;
    }
    qsort_r(tasks, task_count, sizeof *tasks, compare_tasks, &scores->tasks);
    for (size_t index = 0; index < scores->count; index++) {
        next[scores->items[index].task]++;
    }
    for (uint32_t rank = 0, start = 0; rank < task_count; rank++) {
        const uint32_t size = next[tasks[rank]];
        next[tasks[rank]] = start;
        start += size;
    }
    for (uint32_t index = 0; index < scores->count; index++) {
        scores->order[next[scores->items[index].task]++] = index;
    }
    for (uint32_t rank = 0, start = 0; rank < task_count; start = next[tasks[rank++]]) {
        qsort_r(scores->order + start, next[tasks[rank]] - start, sizeof *scores->order,
                compare_arms, scores->items);
    }
    scores->ordered = scores->count;
}

/* Appends either those on other tasks, or the rest. */
static void append_kind(const ObservedScores *scores, const ScheduleLog *log, bool of_other_tasks,
                        RewardList *list, Text *ids) {
    size_t *const count = of_other_tasks ? &list->other_count : &list->count;
    uint32_t task = NO_INDEX;
    uint32_t number = NO_INDEX;
    bool is_other = false;
    for (size_t place = 0; place < scores->ordered; place++) {
        const ObservedScore *const item = &scores->items[scores->order[place]];
        if (item->retracted) {
            continue;
        }
        if (item->task != task) {
            task = item->task;
            const Text id = ids_get(&scores->tasks, task);
            number = ids_find(&log->task_ids, id);
            is_other = number == NO_INDEX &&
                       strncmp(id.data, OTHER_TASK_MARK, strlen(OTHER_TASK_MARK)) == 0;
            if (number == NO_INDEX && (is_other || of_other_tasks)) {
                number = task;
            } else if (number == NO_INDEX) {
                number = (uint32_t)list->task_numbers++;
                ids[number - log->task_ids.count] = id;
            }
        }
        if (is_other == of_other_tasks && (!is_other || reward_is_score(item->reward))) {
            list->items[list->count + list->other_count] =
                (CountedReward){item->arm, number, 0, item->reward};
            ++*count;
        }
    }
}

void observed_list(ObservedScores *scores, const ScheduleLog *log, RewardList *list, Text *ids,
                   Arena *arena) {
    if (scores->ordered < scores->count) {
        put_in_order(scores, arena);
    }
    append_kind(scores, log, false, list, ids);
    append_kind(scores, log, true, list, ids);
}

size_t observed_memory(const ObservedScores *scores) {
    return scores->capacity * sizeof *scores->items +
           scores->order_capacity * sizeof *scores->order + ids_memory(&scores->tasks) +
           scores->slot_count * sizeof *scores->slots;
}

void observed_free(ObservedScores *scores) {
    free(scores->items);
    free(scores->order);
    ids_free(&scores->tasks);
    free(scores->slots);
    *scores = (ObservedScores){0};
}
