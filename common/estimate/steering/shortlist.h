/* Steering: which arms are worth more trials, and how many. docs/methods.md has the method.
 *
 * Ask, carry out the stage, give its rewards, and ask again with what is then left, until `tasks`
 * is 0. There is no state but the log and the rewards, so a stage may be cut short or lose trials,
 * and the budget may change between stages. */
#ifndef BLINDPICK_ESTIMATE_STEERING_SHORTLIST_H
#define BLINDPICK_ESTIMATE_STEERING_SHORTLIST_H

#include "common/estimate/recommend.h"

#define SHORTLISTS_UNLIMITED UINT64_MAX

/* What is left. At least one of the budgets is set, and a stage keeps within both. */
typedef struct {
    bool has_rounds;
    uint64_t rounds;
    bool has_spend; /* needs prices */
    double spend;
    uint64_t shortlists; /* that may still be revealed; with 0, no stage reveals one */
} Remaining;

/* One stage: `tasks` new tasks, each for `arms_per_task` arms. */
typedef struct {
    /* If so, `arms` go to the sampler as `available`, and but for a threshold each gets every task.
     * If not, `arms` are all that can be recommended, no list is sent, and the sampler chooses. */
    bool reveals;
    size_t arm_count;
    uint32_t *arms; /* by number, so that the order says nothing */
    size_t arms_per_task;
    uint64_t tasks; /* 0 where the budget, or the query's task_count, allows no more */
} Shortlist;

/* The query says what is looked for: select, excluded, task_count, prices and so on. Its estimator
 * must be `bayes`, and its `top` is ignored. Release the result with shortlist_free, also after a
 * failure. */
bool shortlist_plan(const ScheduleLog *log, Evidence *evidence, const Query *query,
                    const Remaining *remaining, Shortlist *shortlist, Error *error);

/* The same from evidence_list's copy. */
bool shortlist_plan_from(const ScheduleLog *log, const RewardList *rewards, const Query *query,
                         const Remaining *remaining, Shortlist *shortlist, Error *error);

void shortlist_free(Shortlist *shortlist);

#endif
