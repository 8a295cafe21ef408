/* What a reader should know before acting on an answer. */
#ifndef BLINDPICK_ESTIMATE_FINDINGS_FINDING_H
#define BLINDPICK_ESTIMATE_FINDINGS_FINDING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Every type: its constant, its name and its title. Programs match on the names, so one never
 * changes. docs/answers.md says what each means. */
#define FINDING_TYPES(ROW)                                                                         \
    /* about the question */                                                                       \
    ROW(FINDING_NO_SCHEDULE, "no_schedule", "No schedule has arrived")                             \
    ROW(FINDING_NO_ARMS, "no_arms", "No arm is left")                                              \
    ROW(FINDING_TOO_FEW_ARMS, "too_few_arms", "There are fewer arms than picks")                   \
    ROW(FINDING_PARAMETER_IGNORED, "parameter_ignored", "Part of the question was not answered")   \
    ROW(FINDING_UNKNOWN_GROUP, "unknown_group", "A group has no scores")                           \
    ROW(FINDING_NONE_GOOD_ENOUGH, "none_good_enough", "None is surely good enough")                \
    /* about the estimator's model */                                                              \
    ROW(FINDING_NO_FEEDBACK, "no_feedback", "There are too few scores")                            \
    ROW(FINDING_EQUAL_REWARDS, "equal_rewards", "All scores are the same")                         \
    ROW(FINDING_UNTRIED_ARMS, "untried_arms", "Some arms have not been tried")                     \
    ROW(FINDING_PRIOR_CONTRADICTED, "prior_contradicted", "The scores contradict what was known")  \
    ROW(FINDING_WILD_REWARD, "wild_reward", "A score is far from all the others")                  \
    ROW(FINDING_LACK_OF_FIT, "lack_of_fit", "The features do not explain the scores")              \
    ROW(FINDING_BIASED_ESTIMATES, "biased_estimates", "The estimates are biased")                  \
    ROW(FINDING_OBSERVATIONS_IGNORED, "observations_ignored", "Scores from elsewhere are unused")  \
    ROW(FINDING_STEERED, "steered", "The trials followed the scores")                              \
    /* about the rewards, whatever the estimator */                                                \
    ROW(FINDING_TIE, "tie", "There is a tie")                                                      \
    ROW(FINDING_FAILED_TRIALS, "failed_trials", "Some trials failed")                              \
    ROW(FINDING_MISSING_REWARDS, "missing_rewards", "Scores are missing, and not evenly")          \
    ROW(FINDING_DRIFT, "drift", "An arm has changed")                                              \
    ROW(FINDING_VOIDED_REWARDS, "voided_rewards", "The platform voided scored trials")             \
    ROW(FINDING_PLATFORM_CHANGES, "platform_changes", "A late change decides the pick")            \
    ROW(FINDING_UNMATCHED_GOLD, "unmatched_gold", "No arm gave any of the right answers")          \
    /* about what the recommender holds */                                                         \
    ROW(FINDING_HELD_WAITING, "held_waiting", "Some scores are waiting")                           \
    ROW(FINDING_HELD_REJECTED, "held_rejected", "Some scores were rejected")                       \
    ROW(FINDING_REPLACED_SCHEDULE, "replaced_schedule", "The platform replaced this experiment")

#define FINDING_CONSTANT(constant, name, title) constant,

typedef enum {
    FINDING_TYPES(FINDING_CONSTANT)
} FindingType;

extern const char *const FINDING_NAMES[]; /* by enum value; ends with NULL */

/* Whether it says that the answer has no fair basis, so that no chance is a reason to stop. */
static inline bool finding_casts_doubt(FindingType type) {
    return type == FINDING_MISSING_REWARDS || type == FINDING_DRIFT ||
           type == FINDING_VOIDED_REWARDS || type == FINDING_PLATFORM_CHANGES ||
           type == FINDING_UNMATCHED_GOLD || type == FINDING_REPLACED_SCHEDULE;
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
    uint32_t arms[MOST_FINDING_ARMS]; /* the first of those that it is about */
    /* Whole sentences in valid UTF-8, for people: of trials and scores, and of no parameter. */
    char detail[FINDING_DETAIL_BYTES];
} Finding;

#endif
