#include "client/run/schedule/plan.h"

#include "common/base/array.h"

#include <math.h>

Pair *plan_pair(Plan *plan, uint32_t arm, uint32_t task, uint64_t repeat, Error *error) {
    const uint32_t key[] = {arm, task, (uint32_t)repeat};
    const size_t known = plan->pair_keys.count;
    uint32_t index = 0;
    if (!ARRAY_RESERVE(plan->pairs, plan->pair_capacity, known + 1, error) ||
        !ids_intern(&plan->pair_keys, (Text){(const char *)key, sizeof key}, &index, error)) {
        return NULL;
    }
    if (index == known) {
        plan->pairs[index] = (Pair){.elsewhere = NAN};
    }
    return &plan->pairs[index];
}

const Pair *plan_find_pair(const Plan *plan, uint32_t arm, uint32_t task) {
    const uint32_t key[] = {arm, task, 0};
    const uint32_t index = ids_find(&plan->pair_keys, (Text){(const char *)key, sizeof key});
    return index == NO_INDEX ? NULL : &plan->pairs[index];
}

double plan_price(const Plan *plan, uint32_t arm) {
    return plan->log->prices == NULL ? NAN : plan->log->prices[arm];
}

/* A voided round is no try, unless it was paid for: the platform cannot take a score away. */
static bool add_round(Plan *plan, Slot slot, uint64_t copy, bool is_voided, Error *error) {
    Pair *const first = plan_pair(plan, slot.arm, slot.task, 0, error);
    if (first == NULL) {
        return false;
    }
    slot.repeat = first->tries;
    const size_t first_index = (size_t)(first - plan->pairs);
    Pair *const pair = plan_pair(plan, slot.arm, slot.task, slot.repeat, error);
    if (pair == NULL ||
        !ARRAY_RESERVE(plan->slots, plan->slot_capacity, plan->slot_count + 1, error)) {
        return false;
    }
    if (is_voided && (pair->record == NULL || pair->record->round != slot.round)) {
        return true;
    }
    pair->has_round = true;
    plan->pairs[first_index].tries++;
    PlanTask *const task = &plan->tasks[slot.task];
    task->rounds++;
    task->first_copy_rounds += copy == 1 && !is_voided;
    task->copies = copy > task->copies ? copy : task->copies;
    plan->arms[slot.arm].rounds++;
    slot.pair = (uint32_t)(pair - plan->pairs);
    slot.price = plan_price(plan, slot.arm);
    slot.reward = NAN;
    slot.is_usable = plan->arms[slot.arm].is_wanted && (slot.repeat == 0 || plan->allows_repeats);
    plan->usable_count += slot.is_usable;
    plan->usable_price += slot.is_usable && !isnan(slot.price) ? slot.price : 0;
    plan->slots[plan->slot_count++] = slot;
    return true;
}

bool plan_add_round(Plan *plan, uint32_t round, Text arm, Text task, Error *error) {
    uint64_t copy = 1;
    const Slot slot = {.round = round,
                       .arm = ids_find(&plan->log->arm_ids, arm),
                       .task = task_names_find(plan->names, task, &copy)};
    plan->last_round = round;
    return slot.arm == NO_INDEX || slot.task == NO_INDEX ||
           add_round(plan, slot, copy, false, error);
}

/* A name alone can mislead: a task "a#2" may have been added since "a" went out under that name,
 * and release 0.1.0 sent some copies under a number and "#". The journal knows better. */
static uint32_t find_task(const Plan *plan, uint32_t round, uint32_t recorded, uint64_t *copy) {
    const Text name = log_task_of(plan->log, round);
    const uint32_t task = name.data == NULL ? NO_INDEX : task_names_find(plan->names, name, copy);
    if (recorded == NO_INDEX || recorded == task || name.data == NULL) {
        return task;
    }
    const Text line = ids_get(plan->names->lines, recorded);
    const bool is_copy = (task == NO_INDEX && name.data[name.size - 1] == '#') ||
                         (name.size > line.size && name.data[line.size] == '#' &&
                          memcmp(name.data, line.data, line.size) == 0);
    *copy = is_copy ? 2 : *copy;
    return is_copy ? recorded : task;
}

static bool add_entries(Plan *plan, const uint32_t *recorded_tasks, Error *error) {
    const ScheduleLog *const log = plan->log;
    uint64_t last_round_revision = 0;
    for (uint64_t revision = 1; revision <= log->revision; revision++) {
        const EntryIndex entry = log->entries[revision - 1];
        if ((entry.kind == ENTRY_ARM || entry.kind == ENTRY_RESTORE) && last_round_revision > 0) {
            plan->first_late_slot = plan->slot_count;
        }
        if (entry.kind != ENTRY_ROUND) {
            continue;
        }
        last_round_revision = revision;
        const Round *const round = &log->rounds[entry.subject - 1];
        uint64_t copy = 1;
        const Slot slot = {
            .round = entry.subject,
            .arm = round->arm,
            .task = find_task(plan, entry.subject, recorded_tasks[entry.subject], &copy)};
        if (slot.task != NO_INDEX && !add_round(plan, slot, copy, round->voided, error)) {
            return false;
        }
    }
    for (uint64_t later = last_round_revision; later > 0 && later < log->revision; later++) {
        const EntryIndex entry = log->entries[later];
        if (entry.kind == ENTRY_ARM || entry.kind == ENTRY_RESTORE) {
            plan->arms[entry.subject].is_late = true;
        }
    }
    plan->last_round = (uint32_t)log->round_count;
    return true;
}

static bool add_records(Plan *plan, const Journal *journal, uint32_t *recorded_tasks,
                        Error *error) {
    const ScheduleLog *const log = plan->log;
    for (const TrialRecord *record = journal->records; record < journal->records + journal->count;
         record++) {
        const uint32_t arm = ids_find(&log->arm_ids, ids_get(&journal->arms, record->arm));
        const uint32_t task = ids_find(plan->names->lines, ids_get(&journal->tasks, record->task));
        if (arm == NO_INDEX || task == NO_INDEX) {
            continue;
        }
        Pair *const pair = plan_pair(plan, arm, task, record->repeat, error);
        if (pair == NULL) {
            return false;
        }
        pair->record = record;
        if (record->round >= 1 && record->round <= log->round_count &&
            log->rounds[record->round - 1].arm == arm) {
            recorded_tasks[record->round] = task;
        }
    }
    return true;
}

bool plan_open(Plan *plan, const ScheduleLog *log, const bool *wanted, const TaskNames *names,
               const Journal *journal, bool allows_repeats, Error *error) {
    *plan = (Plan){log, names, allows_repeats,
                   .arms = memory_new(log->arm_count, sizeof *plan->arms, error),
                   .tasks = memory_new(names->lines->count, sizeof *plan->tasks, error)};
    uint32_t *const recorded_tasks = memory_new(log->round_count + 1, sizeof(uint32_t), error);
    bool ok = plan->arms != NULL && plan->tasks != NULL && recorded_tasks != NULL;
    for (size_t arm = 0; ok && arm < log->arm_count; arm++) {
        plan->arms[arm] = (PlanArm){.is_wanted = wanted[arm] && !log->arms[arm].retired};
        plan->wanted_count += plan->arms[arm].is_wanted;
    }
    for (size_t round = 0; ok && round <= log->round_count; round++) {
        recorded_tasks[round] = NO_INDEX;
    }
    ok = ok && add_records(plan, journal, recorded_tasks, error) &&
         add_entries(plan, recorded_tasks, error);
    free(recorded_tasks);
    return ok;
}

static int compare_round(const void *round, const void *slot) {
    const uint64_t wanted = *(const uint64_t *)round;
    const uint64_t found = ((const Slot *)slot)->round;
    return (wanted > found) - (wanted < found);
}

Slot *plan_find_slot(const Plan *plan, uint64_t round) {
    return plan->slot_count == 0
               ? NULL
               : bsearch(&round, plan->slots, plan->slot_count, sizeof(Slot), compare_round);
}

bool plan_has_unused_task(const Plan *plan) {
    bool found = false;
    for (size_t task = 0; task < plan->names->lines->count; task++) {
        found |= plan->tasks[task].rounds == 0;
    }
    return found;
}

Trial plan_trial(const Plan *plan, const Slot *slot) {
    return (Trial){slot->round,
                   ids_get(&plan->log->arm_ids, slot->arm).data,
                   ids_get(plan->names->lines, slot->task).data,
                   slot->repeat,
                   task_names_group(plan->names, slot->task),
                   .price = slot->price};
}

void plan_free(Plan *plan) {
    free(plan->arms);
    free(plan->tasks);
    free(plan->slots);
    free(plan->pairs);
    ids_free(&plan->pair_keys);
}
