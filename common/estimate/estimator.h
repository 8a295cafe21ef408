/* Between recommend() and the estimators. Nothing outside common/estimate includes this. */
#ifndef BLINDPICK_ESTIMATE_ESTIMATOR_H
#define BLINDPICK_ESTIMATE_ESTIMATOR_H

#include "common/estimate/answer.h"
#include "common/estimate/answers/grading.h"
#include "common/estimate/query.h"
#include "common/estimate/summary/evidence.h"
#include "common/estimate/summary/failures.h"

typedef struct Question {
    const ScheduleLog *log;
    const Query *query;
    const RewardList *all_rewards; /* with failures and answers among them */
    const CountedReward *rewards;  /* those that count for this query, in the same order */
    size_t reward_count;
    size_t task_numbers;          /* every task's number is below this */
    const Statistics *statistics; /* of the same rewards */
    Failures failures;      /* that were among them, before they became scores or were left out */
    const Grading *grading; /* of the answers that were among them, or NULL */
    const double *prices;   /* one an arm, or NULL */
    double price_weight;    /* the query's, or else the experiment's */
    const double *cost;     /* one an arm, or NULL: weight × price */
    const bool *eligible;   /* one an arm: not excluded, too dear, retired or ruled out */
    size_t eligible_count;  /* at least 1, for an estimator */
    size_t select;          /* the query's, cut to the arms that may be picked */
    double sign;            /* goal_sign */
    Arena *arena;           /* scratch space, which recommend() frees */
    /* For the checks: answers another question, without checks. */
    bool (*answer_again)(const struct Question *question, Recommendation *answer, Error *error);
} Question;

/* The question borrows all that it is given. The query must have passed query_check. */
bool question_start(Question *question, const ScheduleLog *log, const RewardList *all,
                    const Query *query, Arena *arena, Error *error);

/* A question like `from`, which it borrows, for a query that differs at most in voids, prices and
 * the arms that it admits. */
bool question_vary(Question *question, const Question *from, const Query *query, Arena *arena,
                   Error *error);

static inline double cost_of(const Question *question, size_t arm) {
    return question->cost == NULL ? 0 : question->cost[arm];
}

/* What arms are ranked by: more is better, whatever the goal. */
static inline double merit_of(const Question *question, size_t arm, double mean) {
    return question->sign * mean - cost_of(question, arm);
}

/* An arm that has only failed stays a rival until it is ruled out, but is never picked. */
static inline bool may_be_picked(const Question *question, uint32_t arm) {
    return question->eligible[arm] && !failures_of(&question->failures, arm).has_no_score;
}

/* Whether some reward that counts is of a task that has a group. */
bool question_has_groups(const Question *question);

/* Whether the query asks about the arm: it is not excluded, too dear or retired. */
bool question_admits(const Question *question, size_t arm);

/* An estimator gets a Recommendation with `feedback` set, no arms, and NaN in every figure. It
 * calls rank_arms, then fills in what else it can give. Before the first reward it is asked only
 * if its row in ESTIMATORS says so. */
bool empirical_recommend(const Question *question, Recommendation *answer, Error *error);
bool least_squares_recommend(const Question *question, Recommendation *answer, Error *error);
bool unbiased_recommend(const Question *question, Recommendation *answer, Error *error);

/* `estimates` has one an arm, in the rewards' units and direction, NaN where there is none. Of the
 * eligible arms that have one, it puts the `top` of most merit in the ranking, with their estimate,
 * reward count and observed mean, and the best `select` in `selected` if there are that many. Ties
 * go to the arm with the lowest number. */
bool rank_arms(const Question *question, const double *estimates, Recommendation *answer,
               Error *error);

/* For `good_enough`, after ranking by the same `estimates`. `chances` has one an arm: that its mean
 * is within the gap of the best eligible arm's, costs aside. Sets `good_enough` and selected[0],
 * and adds the pick's row at the end of the ranking if it has none. */
void pick_good_enough(const Question *question, const double *estimates, const double *chances,
                      Recommendation *answer);

/* The arms of a finding: all are counted, and the first are kept. Start from {0}. */
typedef struct {
    size_t count;
    uint32_t arms[MOST_FINDING_ARMS];
} ArmList;

static inline void arm_list_add(ArmList *list, uint32_t arm) {
    if (list->count < MOST_FINDING_ARMS) {
        list->arms[list->count] = arm;
    }
    list->count++;
}

static inline const char *arm_id(const Question *question, uint32_t arm) {
    return ids_get(&question->log->arm_ids, arm).data;
}

#endif
