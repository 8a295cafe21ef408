/* What the recommender knows of one experiment: its copy of the schedule, and the rewards. Each
 * function that takes a Change alters the state in it and records that. */
#ifndef BLINDPICK_RECOMMENDER_EXPERIMENT_H
#define BLINDPICK_RECOMMENDER_EXPERIMENT_H

#include "common/estimate/summary/evidence.h"
#include "server/recommender/answer/last_answer.h"
#include "server/recommender/answer/log_lease.h"
#include "server/recommender/feedback/held.h"
#include "server/recommender/paid_account.h"
#include "server/store/log_records.h"

typedef enum {
    REWARD_NONE,
    REWARD_COUNTED,
    REWARD_RETRACTED, /* it is remembered so that a retried request is a duplicate */
    REWARD_VOIDED     /* it counts, unless a question leaves it out */
} RewardState;

typedef struct {
    RewardState state;
    double value;
} Reward;

typedef struct {
    StoredSchedule schedule; /* not started while only held rewards have come */
    Evidence *evidence;      /* with the rewards of voided rounds */
    size_t voided_rewards;
    double *retracted; /* round n's at n - 1, or NaN, as far as the last round that has one */
    size_t retracted_count;
    size_t retracted_capacity;
    HeldRewards held;
    PaidAccount account;
    /* The id of another schedule that came under this name since this one last grew, or "". */
    char replaced_by[SCHEDULE_ID_BYTES + 1];
    uint64_t own_records; /* all but the schedule's */

    LogLease *lease;
    LastAnswer *last_answer; /* every record drops it */
} RecommenderState;

extern const Model RECOMMENDER_MODEL;

Reward experiment_reward(const RecommenderState *experiment, uint32_t round);

/* The rewards of rounds that are not voided. */
size_t experiment_feedback_count(const RecommenderState *experiment);

static inline const ObservedScores *experiment_observed(const RecommenderState *experiment) {
    return evidence_observed(experiment->evidence);
}

static inline const AnswerSet *experiment_answers(const RecommenderState *experiment) {
    return evidence_answers(experiment->evidence);
}

static inline const Grouping *experiment_groups(const RecommenderState *experiment) {
    return evidence_groups(experiment->evidence);
}

bool experiment_append(const Entry *entry, Change *change, Error *error);
void experiment_replace_mean(MeanKernel *mean, Change *change); /* takes over its arrays */

bool experiment_set_reward(uint32_t round, double reward, Change *change, Error *error);
bool experiment_retract(uint32_t round, Change *change, Error *error);

bool experiment_observe(uint32_t arm, Text task, double reward, Change *change, Error *error);
/* `index` is its place in experiment_observed. */
bool experiment_retract_observed(uint32_t index, Change *change, Error *error);

bool experiment_set_account(const PaidAccount *account, Change *change, Error *error);

/* Adds those that are new, with the labels that answer_set_foresee gives them. It must come before
 * a reward or gold with such a label. */
bool experiment_add_answers(const AnswerSet *answers, Change *change, Error *error);

bool experiment_set_gold(Text task, uint32_t label, Change *change, Error *error);
/* `index` is its place in evidence_gold. */
bool experiment_retract_gold(uint32_t index, Change *change, Error *error);

/* `member` is as group_member gives it. */
bool experiment_set_group(Text member, Text name, Change *change, Error *error);

/* Notes that a schedule with that other id was sent under the experiment's name. */
bool experiment_note_replacement(Store *store, const char *name, const char *id, Error *error);

/* `address` is as address_write gives it. `reason` may be NULL. */
bool experiment_hold(Text address, double reward, Change *change, Error *error);
/* The held reward is only for the schedule with that id. */
bool experiment_hold_for(uint32_t index, const char *id, Change *change, Error *error);
bool experiment_set_held_state(uint32_t index, HeldState state, const char *reason, Change *change,
                               Error *error);

#endif
