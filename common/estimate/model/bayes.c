#include "common/estimate/model/bayes.h"

#include "common/estimate/model/chances.h"
#include "common/estimate/model/constants.h"
#include "common/estimate/model/groups/routing.h"

#include <math.h>

static bool can_answer(const Question *question, const Likelihood *likelihood,
                       Recommendation *answer) {
    const size_t count = question->reward_count;
    if (likelihood->columns.has_prior || count > 1 ||
        (count == 1 && question->log->arm_count == 1)) {
        return true;
    }
    add_finding(answer, FINDING_NO_FEEDBACK, NULL, 0,
                "%s, and no history or prior mean to go by: at least two scores are needed.",
                count == 0 ? "There is no score yet" : "There is only one score");
    return false;
}

/* Over the tried arms, in standard errors. A kernel that explains everything leaves a true prior no
 * slope. */
static double correlation_with_prior(const Likelihood *likelihood) {
    Moments values = {0};
    double products = 0;
    for (size_t position = 0; position < likelihood->teams.arm_count; position++) {
        moments_add(&values, likelihood->values[position]);
        products +=
            likelihood->values[position] *
            (seen_row(likelihood, position)[COLUMN_PRIOR_MEAN] - likelihood->tried_standings.mean);
    }
    return products / sqrt(likelihood->tried_standings.scatter * moments_end(&values, 1).scatter /
                           (double)values.count);
}

static void report_on_fit(const Question *question, const Posterior *posterior,
                          Recommendation *answer) {
    const Likelihood *const likelihood = posterior->likelihood;
    double contradicted = 0;
    for (size_t index = 0; index < posterior->count; index++) {
        const Component *const component = &posterior->components[index];
        const bool follows_prior =
            component->shape.trusts_prior && component->mean[COLUMN_PRIOR_MEAN] > 0;
        contradicted += follows_prior ? 0 : component->weight;
    }
    if (question->reward_count == 0) {
        add_finding(answer, FINDING_NO_FEEDBACK, NULL, 0,
                    "There is no score yet: this answer rests on what was known beforehand.");
    } else if (question->reward_count == 1 && likelihood->columns.has_prior) {
        add_finding(answer, FINDING_NO_FEEDBACK, NULL, 0,
                    "There is only one score, so this answer rests on what was known beforehand.");
    } else if (statistics_overall(question->statistics).scatter == 0) {
        add_finding(answer, FINDING_EQUAL_REWARDS, NULL, 0,
                    "No two scores differ so far, so they favour no arm, and the width of "
                    "the intervals is a guess.");
    } else if (likelihood->columns.has_prior && contradicted > CONVINCED &&
               !(correlation_with_prior(likelihood) > AGREEMENT)) {
        add_finding(answer, FINDING_PRIOR_CONTRADICTED, NULL, 0,
                    "The scores contradict what was known beforehand, so this answer does not "
                    "follow it. Check that the history is for these arms and has the same goal.");
    }
}

/* Before the first reward, the rewards' units are unknown. */
static double as_reward(const Question *question, const Clipping *clipped, double result) {
    const Settings *const settings = &question->log->settings;
    const double reward = clipped->centre + result;
    if (question->reward_count == 0) {
        return NAN;
    }
    return settings->has_reward_range
               ? fmax(settings->reward_range[0], fmin(reward, settings->reward_range[1]))
               : reward;
}

bool bayes_recommend(const Question *question, Recommendation *answer, Error *error) {
    Likelihood likelihood;
    if (!likelihood_gather(&likelihood, question, error)) {
        return false;
    }
    if (!can_answer(question, &likelihood, answer)) {
        return true;
    }
    Posterior posterior;
    Outcomes outcomes;
    if (!posterior_fit(&posterior, &likelihood, question->arena, error) ||
        !outcomes_find(&outcomes, question, &posterior, error) ||
        !tails_report(question, &likelihood.teams, &likelihood.clipped, answer, error)) {
        return false;
    }
    report_on_fit(question, &posterior, answer);
    const Query *const query = question->query;
    const bool needs_chances = !query->skips_chances || query->has_good_enough;
    const size_t tasks = likelihood.teams.count;
    answer->has_few_tasks =
        tasks < FEWEST_TASKS && (query->task_count == 0 || tasks < query->task_count);
    answer->surprise = outcomes.ends.surprise;
    if (!rank_arms(question, outcomes.estimates, answer, error) ||
        !(answer->selected_count > 0 || FAIL(error, ERROR_NUMERICAL, UNFITTED)) ||
        (needs_chances && !chances_add(question, &outcomes, answer, error))) {
        return false;
    }
    for (RankedArm *row = answer->ranking; row < answer->ranking + answer->ranking_count; row++) {
        row->estimate = as_reward(question, &likelihood.clipped, row->estimate);
        row->lower = as_reward(question, &likelihood.clipped, row->lower);
        row->upper = as_reward(question, &likelihood.clipped, row->upper);
    }
    return !query->by_group || query->skips_checks ||
           routing_add(question, &outcomes, answer, error);
}
