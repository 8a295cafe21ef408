/* A reward is a finite number, or the mark of a trial that was run and gave no score. */
#ifndef BLINDPICK_SUMMARY_REWARD_H
#define BLINDPICK_SUMMARY_REWARD_H

#include "common/schedule/settings.h"

#include <math.h>
#include <stdbool.h>

/* It is stored as it is, and equals itself, so a failure is held, repeated and corrected like any
 * reward. No estimator sees it: see failures.h. */
#define REWARD_FAILED ((double)-INFINITY)

static inline bool reward_is_failure(double reward) {
    return reward == REWARD_FAILED;
}

static inline bool reward_is_valid(double reward) {
    return isfinite(reward) || reward_is_failure(reward);
}

static inline bool reward_is_in_range(const Settings *settings, double reward) {
    return !settings->has_reward_range || reward_is_failure(reward) ||
           (reward >= settings->reward_range[0] && reward <= settings->reward_range[1]);
}

#endif
