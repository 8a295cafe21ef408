#include "server/recommender/feedback/join_held.h"

#include "common/base/array.h"
#include "server/recommender/feedback/join.h"

#include <stdlib.h>

typedef struct {
    uint32_t *indexes;
    size_t count;
    size_t capacity;
} HeldList;

static bool list_add(HeldList *list, uint32_t index, Error *error) {
    if (index == NO_INDEX) {
        return true;
    }
    if (!ARRAY_RESERVE(list->indexes, list->capacity, list->count + 1, error)) {
        return false;
    }
    list->indexes[list->count++] = index;
    return true;
}

static int compare_indexes(const void *left, const void *right) {
    const uint32_t a = *(const uint32_t *)left;
    const uint32_t b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

static void list_sort_distinct(HeldList *list) {
    if (list->count == 0) {
        return;
    }
    qsort(list->indexes, list->count, sizeof *list->indexes, compare_indexes);
    size_t kept = 1;
    for (size_t place = 1; place < list->count; place++) {
        if (list->indexes[place] != list->indexes[kept - 1]) {
            list->indexes[kept++] = list->indexes[place];
        }
    }
    list->count = kept;
}

/* Those that wait for a round or a task of the new entries, or were left undecided before. */
static bool list_concerned(const RecommenderState *experiment, uint64_t known, HeldList *list,
                           Error *error) {
    const ScheduleLog *const log = &experiment->schedule.log;
    const HeldRewards *const held = &experiment->held;
    uint32_t first_new = (uint32_t)log->round_count + 1;
    bool ok = true;
    for (uint64_t revision = log->revision; ok && revision > known; revision--) {
        const EntryIndex entry = log->entries[revision - 1];
        if (entry.kind == ENTRY_ROUND || entry.kind == ENTRY_VOID) {
            first_new = entry.kind == ENTRY_ROUND ? entry.subject : first_new;
            ok = list_add(list, held_latest_for(held, entry.subject, text_of(NULL)), error) &&
                 list_add(list, held_latest_for(held, 0, log_task_of(log, entry.subject)), error);
        }
    }
    /* The last page may have cut this task. */
    ok = ok && (first_new == 1 ||
                list_add(list, held_latest_for(held, 0, log_task_of(log, first_new - 1)), error));
    list_sort_distinct(list);
    for (size_t place = 0; ok && place < list->count; place++) {
        ok = list_add(list, held->items[list->indexes[place]].earlier, error);
    }
    for (size_t place = 0; ok && place < held->due_count; place++) {
        ok = list_add(list, held->due[place], error);
    }
    list_sort_distinct(list);
    return ok;
}

static bool check_schedule(const RecommenderState *experiment, const Held *held, Error *why) {
    if (held->schedule == NO_INDEX) {
        return true;
    }
    const char *const id = ids_get(&experiment->held.schedule_ids, held->schedule).data;
    return strcmp(id, experiment->schedule.id) == 0 ||
           FAIL(why, ERROR_SCHEDULE_OTHER_ID, "it is for id '%s', but the experiment has id '%s'",
                id, experiment->schedule.id);
}

static bool join_one(Joiner *joiner, uint32_t index, Text cut_task, Change *change, Error *error) {
    const RecommenderState *const experiment = joiner->experiment;
    const Held held = experiment->held.items[index];
    const RewardAddress address = held_address(&experiment->held, index);
    if (held.state == HELD_JOINED || held.state == HELD_REJECTED) {
        return true;
    }
    uint32_t round = 0;
    Error why;
    RewardFit fit = FIT_NEVER;
    if (check_schedule(experiment, &held, &why)) {
        const bool is_undecided = address.round == 0 && text_equal(address.task, cut_task);
        fit = is_undecided ? FIT_EARLY : join_reward(joiner, &address, held.reward, &round, &why);
    }
    if (fit == FIT_NEVER && why.kind == ERROR_NO_MEMORY) {
        *error = why;
        return false;
    }
    if (fit == FIT_EARLY || (fit == FIT_NOT_YET && held.state == HELD_MISFIT)) {
        return true;
    }
    /* A retracted one is joined and retracted again, so that a retry cannot bring it back. */
    const bool retracted = held.state == HELD_RETRACTED;
    if (fit == FIT_NEW && (!experiment_set_reward(round, held.reward, change, error) ||
                           (retracted && !experiment_retract(round, change, error)))) {
        return false;
    }
    if (fit == FIT_NEW || fit == FIT_DUPLICATE || retracted) {
        return experiment_set_held_state(index, HELD_JOINED, NULL, change, error);
    }
    return experiment_set_held_state(index, fit == FIT_NOT_YET ? HELD_MISFIT : HELD_REJECTED,
                                     why.detail, change, error);
}

/* The settings and the stop bear on every reward. */
static bool concerns_all(const RecommenderState *experiment, uint64_t known) {
    const ScheduleLog *const log = &experiment->schedule.log;
    if (known == 0 && (log->settings.has_reward_range || experiment->held.schedule_ids.count > 0)) {
        return true;
    }
    for (uint64_t revision = log->revision; log->stopped && revision > known; revision--) {
        if (log->entries[revision - 1].kind == ENTRY_STOP) {
            return true;
        }
    }
    return false;
}

bool join_held_rewards(uint64_t known, bool more, Change *change, Error *error) {
    RecommenderState *const experiment = change->state;
    const ScheduleLog *const log = &experiment->schedule.log;
    HeldRewards *const held = &experiment->held;
    if (held->in_state[HELD_JOINED] + held->in_state[HELD_REJECTED] == held->addresses.count) {
        return true;
    }
    const bool may_be_cut = more && !log->stopped && log->round_count > 0;
    const Text cut_task = may_be_cut ? log_task_of(log, (uint32_t)log->round_count) : text_of(NULL);
    const bool takes_all = concerns_all(experiment, known);
    HeldList list = {0};
    Joiner joiner = {.experiment = experiment};
    bool ok = takes_all || list_concerned(experiment, known, &list, error);
    const size_t count = takes_all ? held->addresses.count : list.count;
    for (uint32_t place = 0; ok && place < count; place++) {
        ok = join_one(&joiner, takes_all ? place : list.indexes[place], cut_task, change, error);
    }
    held->due_count = ok ? 0 : held->due_count;
    task_index_free(&joiner.tasks);
    free(list.indexes);
    return ok;
}
