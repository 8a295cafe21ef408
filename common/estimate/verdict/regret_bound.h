/* A bound on the regret of any selection, from the rewards and `reward_range` alone. It assumes
 * that tasks are drawn alike for every arm, and nothing of the rewards' distribution. */
#ifndef BLINDPICK_VERDICT_REGRET_BOUND_H
#define BLINDPICK_VERDICT_REGRET_BOUND_H

#include "common/estimate/estimator.h"

/* The chance that a `regret_bound` is under the regret at any look at one question. */
static const double REGRET_BOUND_RISK = 0.05;

/* Sets `regret_bound`: by how much the mean merit of the best arms can pass that of the selected
 * ones. It stays NaN without a range or a selection, where a reward is outside the range, and with
 * a kernel every round, where the rounds that an arm gets are no fair sample of its rows. */
bool add_regret_bound(const Question *question, Recommendation *answer, Error *error);

#endif
