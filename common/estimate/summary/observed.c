#include "common/estimate/summary/observed.h"

#include "common/base/array.h"

#include <stdlib.h>

static Text pair_key(const uint32_t pair[static 2]) {
    return (Text){(const char *)pair, 2 * sizeof *pair};
}

const ObservedScore *observed_find(const ObservedScores *scores, uint32_t arm, Text task) {
    const uint32_t pair[] = {arm, ids_find(&scores->tasks, task)};
    const uint32_t index = ids_find(&scores->pairs, pair_key(pair));
    return index == NO_INDEX ? NULL : &scores->items[index];
}

bool observed_set(ObservedScores *scores, uint32_t arm, Text task, double reward, Error *error) {
    uint32_t pair[] = {arm, 0};
    uint32_t index = 0;
    if (!ARRAY_RESERVE(scores->items, scores->capacity, scores->count + 1, error) ||
        !ARRAY_RESERVE(scores->order, scores->order_capacity, scores->count + 1, error) ||
        !ids_intern(&scores->tasks, task, &pair[1], error) ||
        !ids_intern(&scores->pairs, pair_key(pair), &index, error)) {
        return false;
    }
    const bool is_new = index == scores->count;
    scores->standing += is_new || scores->items[index].retracted;
    scores->count += is_new;
    scores->items[index] = (ObservedScore){.arm = arm, .task = pair[1], .reward = reward};
    return true;
}

void observed_retract(ObservedScores *scores, size_t index) {
    scores->standing -= !scores->items[index].retracted;
    scores->items[index].retracted = true;
}

typedef struct {
    const char *task;
    uint32_t arm;
    uint32_t index;
} PairPlace;

static int compare_pairs(const void *left, const void *right) {
    const PairPlace *const a = left;
    const PairPlace *const b = right;
    return a->task != b->task ? strcmp(a->task, b->task) : (a->arm > b->arm) - (a->arm < b->arm);
}

static void put_in_order(ObservedScores *scores, Arena *arena) {
    PairPlace *const places = ARENA_NEW(arena, PairPlace, scores->count);
    if (places == NULL) {
        return;
    }
    for (uint32_t index = 0; index < scores->count; index++) {
        const ObservedScore *const item = &scores->items[index];
        places[index] = (PairPlace){ids_get(&scores->tasks, item->task).data, item->arm, index};
    }
    qsort(places, scores->count, sizeof *places, compare_pairs);
    for (size_t place = 0; place < scores->count; place++) {
        scores->order[place] = places[place].index;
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
           ids_memory(&scores->pairs);
}

void observed_free(ObservedScores *scores) {
    free(scores->items);
    free(scores->order);
    ids_free(&scores->tasks);
    ids_free(&scores->pairs);
    *scores = (ObservedScores){0};
}
