/* What the requester learns of the tasks, from the answers that a query counts and the gold. Tasks
 * have the numbers of the RewardList. Every array is the arena's. */
#ifndef BLINDPICK_ANSWERS_LABELLING_H
#define BLINDPICK_ANSWERS_LABELLING_H

#include "common/estimate/query.h"
#include "common/estimate/summary/statistics.h"

typedef struct {
    uint32_t task;
    uint32_t label; /* the gold, or else the likeliest of those that were said */
    double probability;
    bool is_checked;
} TaskLabel;

typedef struct {
    size_t count;
    TaskLabel *items; /* for each task that has an answer, in their order */
} TaskLabels;

bool labels_find(const ScheduleLog *log, const RewardList *rewards, const Query *query,
                 TaskLabels *labels, Arena *arena, Error *error);

typedef struct {
    uint32_t label;
    uint32_t arm_count; /* that said it */
    double probability;
} SaidAnswer;

typedef struct {
    uint32_t task;
    size_t answer_count;
    SaidAnswer *answers; /* the most often said first */
} TaskCheck;

typedef struct {
    size_t count;
    TaskCheck *items; /* the most telling first; a longer list begins with a shorter one */
} TaskChecks;

/* Up to `count` unchecked tasks, for the question of the query, whose estimator must be `bayes`. */
bool checks_find(const ScheduleLog *log, const RewardList *rewards, const Query *query,
                 size_t count, TaskChecks *checks, Arena *arena, Error *error);

#endif
