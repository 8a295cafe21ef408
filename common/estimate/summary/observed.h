/* Observations: scores that the requester has from outside the schedule, one for each pair of an
 * arm and a task. Start from {0}. */
#ifndef BLINDPICK_SUMMARY_OBSERVED_H
#define BLINDPICK_SUMMARY_OBSERVED_H

#include "common/estimate/summary/statistics.h"

/* Starts the id of a task that is not like those that the answer is about, unless the schedule has
 * that id. */
#define OTHER_TASK_MARK "other:"

typedef struct {
    uint32_t arm : 31;
    bool retracted : 1; /* it is remembered so that a retried request does not bring it back */
    uint32_t task;      /* in ObservedScores.tasks */
    double reward;
} ObservedScore;

typedef struct {
    ObservedScore *items; /* in order of arrival */
    size_t count;
    size_t standing; /* not retracted */
    IdTable tasks;
    /* private */
    size_t capacity;
    uint32_t *slots; /* a hash table by arm and task, of places in `items` plus 1 */
    size_t slot_count;
    uint32_t *order; /* of the first `ordered` items, by task id and arm */
    size_t ordered;
    size_t order_capacity;
} ObservedScores;

/* NULL where the pair has never had a score. Valid until the next is set. */
const ObservedScore *observed_find(const ObservedScores *scores, uint32_t arm, Text task);

/* Sets or replaces the pair's score, and brings it back if it was retracted. */
bool observed_set(ObservedScores *scores, uint32_t arm, Text task, double reward, Error *error);

void observed_retract(ObservedScores *scores, size_t index);

/* Appends those that stand to `list`, which has room for them, by task id and arm. A task that the
 * log lacks gets the next of the list's task numbers. Those on other tasks come last, as
 * `other_count`. `ids` gets the id of each such task, from 0, and has room for all of `tasks`.
 * Fails only through the arena. */
void observed_list(ObservedScores *scores, const ScheduleLog *log, RewardList *list, Text *ids,
                   Arena *arena);

size_t observed_memory(const ObservedScores *scores);
void observed_free(ObservedScores *scores);

#endif
