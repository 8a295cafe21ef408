/* Finds the round that a task and an arm stand for. One serves the rows of one request, during
 * which the log must not change. Start from {0}. */
#ifndef BLINDPICK_FEEDBACK_TASK_INDEX_H
#define BLINDPICK_FEEDBACK_TASK_INDEX_H

#include "common/schedule/log.h"

typedef struct {
    uint32_t round;    /* one that stands, or else the latest voided one, or else 0 */
    uint32_t standing; /* how many stand */
} TaskMatch;

typedef struct {
    size_t long_walks;
    IdTable pairs; /* of the tasks with many rounds that were asked about */
    TaskMatch *matches;
    size_t capacity;
} TaskIndex;

/* `last` is the task's last round. The arm NO_INDEX matches every arm. */
bool task_index_match(TaskIndex *index, const ScheduleLog *log, uint32_t last, uint32_t arm,
                      TaskMatch *match, Error *error);

void task_index_free(TaskIndex *index);

#endif
