/* What a reader should know before acting on an answer. */
#ifndef BLINDPICK_ESTIMATE_FINDINGS_FINDING_H
#define BLINDPICK_ESTIMATE_FINDINGS_FINDING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Every type: its constant and its name. Programs match on the names, so one never changes.
 * docs/api-recommender.md says what each means. */
#define FINDING_TYPES(ROW)                                                                         \
    /* about the question */                                                                       \
    ROW(FINDING_NO_SCHEDULE, "no_schedule")                                                        \
    ROW(FINDING_NO_ARMS, "no_arms")                                                                \
    ROW(FINDING_TOO_FEW_ARMS, "too_few_arms")                                                      \
    ROW(FINDING_PARAMETER_IGNORED, "parameter_ignored")                                            \
    ROW(FINDING_NONE_GOOD_ENOUGH, "none_good_enough")                                              \
    /* about the estimator's model */                                                              \
    ROW(FINDING_NO_FEEDBACK, "no_feedback")                                                        \
    ROW(FINDING_EQUAL_REWARDS, "equal_rewards")                                                    \
    ROW(FINDING_UNTRIED_ARMS, "untried_arms")                                                      \
    ROW(FINDING_PRIOR_CONTRADICTED, "prior_contradicted")                                          \
    ROW(FINDING_WILD_REWARD, "wild_reward")                                                        \
    ROW(FINDING_LACK_OF_FIT, "lack_of_fit")                                                        \
    ROW(FINDING_BIASED_ESTIMATES, "biased_estimates")                                              \
    ROW(FINDING_OBSERVATIONS_IGNORED, "observations_ignored")                                      \
    ROW(FINDING_STEERED, "steered")                                                                \
    /* about the rewards, whatever the estimator */                                                \
    ROW(FINDING_TIE, "tie")                                                                        \
    ROW(FINDING_FAILED_TRIALS, "failed_trials")                                                    \
    ROW(FINDING_MISSING_REWARDS, "missing_rewards")                                                \
    ROW(FINDING_DRIFT, "drift")                                                                    \
    ROW(FINDING_VOIDED_REWARDS, "voided_rewards")                                                  \
    ROW(FINDING_PLATFORM_CHANGES, "platform_changes")                                              \
    /* about what the recommender holds */                                                         \
    ROW(FINDING_HELD_WAITING, "held_waiting")                                                      \
    ROW(FINDING_HELD_REJECTED, "held_rejected")                                                    \
    ROW(FINDING_REPLACED_SCHEDULE, "replaced_schedule")

#define FINDING_CONSTANT(constant, name) constant,

typedef enum {
    FINDING_TYPES(FINDING_CONSTANT)
} FindingType;

extern const char *const FINDING_NAMES[]; /* by enum value; ends with NULL */

/* Whether it says that the answer has no fair basis, so that no chance is a reason to stop. */
static inline bool finding_casts_doubt(FindingType type) {
    return type == FINDING_MISSING_REWARDS || type == FINDING_DRIFT ||
           type == FINDING_VOIDED_REWARDS || type == FINDING_PLATFORM_CHANGES ||
           type == FINDING_REPLACED_SCHEDULE;
}

enum {
    MOST_FINDINGS = 24,
    MOST_FINDING_ARMS = 20,
    FINDING_DETAIL_BYTES = 768
};

typedef struct {
    FindingType type;
    uint32_t round; /* that it is about, or 0 */
    size_t arm_count;
    uint32_t arms[MOST_FINDING_ARMS];  /* the first of those that it is about */
    char detail[FINDING_DETAIL_BYTES]; /* whole sentences, in valid UTF-8 */
} Finding;

#endif
