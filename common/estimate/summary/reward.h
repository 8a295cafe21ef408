/* A reward is a score, an answer that is yet to be graded, or the mark of a trial that was run and
 * gave neither. All are doubles that equal themselves, so each is stored, held, repeated and
 * corrected alike. An estimator sees only scores: see failures.h and answers/grading.h. */
#ifndef BLINDPICK_SUMMARY_REWARD_H
#define BLINDPICK_SUMMARY_REWARD_H

#include "common/schedule/settings.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#define REWARD_FAILED ((double)-INFINITY)

static inline bool reward_is_failure(double reward) {
    return reward == REWARD_FAILED;
}

/* Answers lie far above LIMIT_MAGNITUDE, and so above every score. A label is the number of a
 * distinct answer. */
#define REWARD_LABEL_UNIT 0x1p900

static inline double reward_of_answer(uint32_t label) {
    return ((double)label + 1) * REWARD_LABEL_UNIT;
}

static inline bool reward_is_answer(double reward) {
    return reward >= REWARD_LABEL_UNIT;
}

static inline uint32_t reward_label(double reward) {
    return (uint32_t)(reward / REWARD_LABEL_UNIT - 1);
}

static inline bool reward_is_score(double reward) {
    return !reward_is_failure(reward) && !reward_is_answer(reward);
}

static inline bool reward_is_valid(double reward) {
    return isfinite(reward) || reward_is_failure(reward);
}

static inline bool reward_is_in_range(const Settings *settings, double reward) {
    return !settings->has_reward_range || !reward_is_score(reward) ||
           (reward >= settings->reward_range[0] && reward <= settings->reward_range[1]);
}

#endif
