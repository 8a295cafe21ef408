/* The rounds that the sampler has published for this run's tasks, and what the run has for each.
 *
 * It is built from the schedule and the journal, so nothing else need be stored. Arms are numbered
 * as in the log, and tasks as in the file. */
#ifndef BLINDPICK_SCHEDULE_PLAN_H
#define BLINDPICK_SCHEDULE_PLAN_H

#include "client/run/folder/task_names.h"

typedef struct {
    bool is_wanted; /* it is active, and the request chooses among it */
    bool is_late;   /* it was added or restored since the last round */
    size_t rounds;
} PlanArm;

typedef struct {
    uint32_t rounds;
    uint32_t first_copy_rounds;
    uint64_t copies;
    bool has_observed;
} PlanTask;

/* One arm's first, second... try at one task. */
typedef struct {
    const TrialRecord *record; /* from an earlier sitting, or NULL */
    uint32_t tries;            /* in the first: the rounds that the arm has for the task */
    bool has_round;
    bool is_observed; /* in the file of --observed */
    double elsewhere; /* the recommender's observation, or a reward that others sent it; or NaN */
} Pair;

typedef struct {
    uint32_t round;
    uint32_t arm;
    uint32_t task;
    uint32_t repeat;
    uint32_t pair;
    double price;   /* NaN for none */
    double reward;  /* that the recommender has, REWARD_FAILED too; or NaN */
    bool is_usable; /* its arm is wanted, and it is no repeat that nobody asked for */
    bool is_due;    /* it is still to be run; the sitting decides */
} Slot;

typedef struct {
    const ScheduleLog *log; /* as it was when the sitting began */
    const TaskNames *names;
    bool allows_repeats;

    PlanArm *arms;
    size_t wanted_count;
    PlanTask *tasks;
    Slot *slots; /* by round */
    size_t slot_count;
    size_t first_late_slot; /* the first since an arm was added or restored; 0 if none was */
    uint32_t last_round;
    size_t usable_count;
    double usable_price;

    Pair *pairs;
    /* private */
    IdTable pair_keys;
    size_t pair_capacity;
    size_t slot_capacity;
} Plan;

/* `wanted` has a flag for each arm. The plan borrows the rest. Release it also after a failure. */
bool plan_open(Plan *plan, const ScheduleLog *log, const bool *wanted, const TaskNames *names,
               const Journal *journal, bool allows_repeats, Error *error);

/* Takes a round after the last. One of an unknown arm or task is passed over. */
bool plan_add_round(Plan *plan, uint32_t round, Text arm, Text task, Error *error);

/* The pair, which is added if it is new, or NULL on failure. Valid until the next is added. */
Pair *plan_pair(Plan *plan, uint32_t arm, uint32_t task, uint64_t repeat, Error *error);

/* The arm's first try at the task, or NULL if nothing is known of it. */
const Pair *plan_find_pair(const Plan *plan, uint32_t arm, uint32_t task);

/* NULL for a round that is not this run's. */
Slot *plan_find_slot(const Plan *plan, uint64_t round);

/* NaN without prices. */
double plan_price(const Plan *plan, uint32_t arm);

bool plan_has_unused_task(const Plan *plan);

Trial plan_trial(const Plan *plan, const Slot *slot);

/* There is no kernel, history or prior mean. */
static inline bool plan_knows_nothing(const Plan *plan) {
    return log_feature_width(plan->log) == 0 && log_prior_width(plan->log) == 0;
}

void plan_free(Plan *plan);

#endif
