/* One split of a table of scores: a group of tasks is the requester's, and the rest is history. */
#ifndef BLINDPICK_REPLAY_FOLD_H
#define BLINDPICK_REPLAY_FOLD_H

#include "common/base/arena.h"
#include "common/base/random.h"
#include "common/design/history/history.h"
#include "common/schedule/settings.h"

/* All of it is borrowed. */
typedef struct {
    const History *scores; /* its task_groups, if any, are what the history is fitted with */
    const uint32_t *group_of_task; /* a task in no group is always history */
    size_t group_count;
    const double *kernel; /* a row for each arm of `scores`, or NULL */
    size_t dimension;
    Goal goal;
    const double *prices; /* one an arm of `scores`, or NULL */
    double mean_price;
    double max_price; /* dearer arms sit every group out */
    double price_weight;
    /* If so, it counts units of (the history's best mean − its average one) / mean_price. */
    bool weight_is_relative;
} ScoreSet;

/* Its arms are those of the table that have a score in the group and are not too dear, numbered
 * afresh. */
typedef struct {
    size_t arm_count;
    uint32_t *table_arms;
    size_t task_count;
    uint32_t *tasks;
    Score *scores;  /* on the requester's tasks, by arm and then by task; repeats are averaged */
    size_t *starts; /* arm i has scores[starts[i]] up to scores[starts[i + 1]] */

    double price_weight; /* in score for each unit of price */
    double *means;       /* each arm's true mean */
    double *shortfalls;  /* of each from the best mean */
    double gap;          /* the average shortfall; 0 where all arms are equally good */
    double *regrets;     /* the value that is lost by picking each, over the gap */

    double *history_merits; /* by value, and higher is better; -INFINITY without history */
    PriorFit prior;
    Arena arena;
} Fold;

/* Release the fold with fold_free, also after a failure. */
bool fold_make(const ScoreSet *set, uint32_t group, bool with_prior, Fold *fold, Error *error);
void fold_free(Fold *fold);

/* The arm's score on tasks[place]. Where it has none: on one of its other tasks at random, or with
 * `random` NULL its mean. Over all tasks, the expectation is the arm's true mean either way. */
double fold_score(const Fold *fold, uint32_t arm, size_t place, Random *random);

#endif
