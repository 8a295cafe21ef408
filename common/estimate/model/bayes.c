#include "common/estimate/model/bayes.h"

#include "common/estimate/model/chances.h"
#include "common/estimate/model/constants.h"

#include <math.h>

static bool can_answer(const Question *question, const Observations *observations,
                       Recommendation *answer) {
    const size_t count = question->reward_count;
    if (observations->columns.has_prior || count > 1 ||
        (count == 1 && question->log->arm_count == 1)) {
        return true;
    }
    add_finding(answer, FINDING_NO_FEEDBACK, NULL, 0,
                "%s, and no history or prior mean to go by: at least two rewards are needed.",
                count == 0 ? "There is no feedback yet" : "There is only one reward");
    return false;
}

static void report_on_fit(const Question *question, const Posterior *posterior,
                          Recommendation *answer) {
    const Observations *const observations = posterior->observations;
    double contradicted = 0;
    for (size_t index = 0; index < posterior->count; index++) {
        const Component *const component = &posterior->components[index];
        const bool follows_prior =
            component->shape.trusts_prior && component->mean[COLUMN_PRIOR_MEAN] > 0;
        contradicted += follows_prior ? 0 : component->weight;
    }
    if (question->reward_count == 0) {
        add_finding(answer, FINDING_NO_FEEDBACK, NULL, 0,
                    "There is no feedback yet: this answer is the platform's prior alone.");
    } else if (observations->cores.is_scale_guessed && !observations->cores.is_cut) {
        add_finding(answer, FINDING_EQUAL_REWARDS, NULL, 0,
                    "No two rewards differ so far, so they favour no arm, and the width of "
                    "the intervals is a guess.");
    } else if (observations->columns.has_prior && contradicted > CONVINCED) {
        add_finding(answer, FINDING_PRIOR_CONTRADICTED, NULL, 0,
                    "The rewards contradict the platform's prior, so this answer does not follow "
                    "it. Check that the history is for these arms and has the same goal.");
    }
}

/* Before the first reward, the rewards' units are unknown. */
static double as_reward(const Question *question, const Cores *cores, double result) {
    const Settings *const settings = &question->log->settings;
    const double reward = cores->centre + result;
    if (question->reward_count == 0) {
        return NAN;
    }
    return settings->has_reward_range
               ? fmax(settings->reward_range[0], fmin(reward, settings->reward_range[1]))
               : reward;
}

static bool pick(const Question *question, const Outcomes *outcomes, Recommendation *answer,
                 Error *error) {
    if (!rank_arms(question, outcomes->estimates, answer, error)) {
        return false;
    }
    if (answer->selected_count == 0) {
        return FAIL(error, ERROR_NUMERICAL, UNFITTED);
    }
    if (!question->query->has_good_enough || question->reward_count == 0) {
        return true;
    }
    double *const chances = ARENA_NEW(question->arena, double, question->log->arm_count);
    if (!arena_ok(question->arena, error) ||
        !chances_of_good_enough(question, outcomes, chances, error)) {
        return false;
    }
    pick_good_enough(question, outcomes->estimates, chances, answer);
    return true;
}

static bool add_intervals(const Question *question, const Outcomes *outcomes,
                          Recommendation *answer, Error *error) {
    const size_t count = answer->ranking_count;
    uint32_t *const arms = ARENA_NEW(question->arena, uint32_t, count);
    Interval *const intervals = ARENA_NEW(question->arena, Interval, count);
    if (!arena_ok(question->arena, error)) {
        return false;
    }
    for (size_t place = 0; place < count; place++) {
        arms[place] = answer->ranking[place].arm;
    }
    if (!posterior_intervals(outcomes->posterior, arms, count, intervals, question->arena, error)) {
        return false;
    }
    const Cores *const cores = &outcomes->posterior->observations->cores;
    for (size_t place = 0; place < count; place++) {
        RankedArm *const row = &answer->ranking[place];
        const Interval interval = outcomes_interval(outcomes, row->arm, intervals[place]);
        row->lower = as_reward(question, cores, interval.lower);
        row->upper = as_reward(question, cores, interval.upper);
        row->estimate = as_reward(question, cores, row->estimate);
    }
    return true;
}

bool bayes_recommend(const Question *question, Recommendation *answer, Error *error) {
    Observations observations;
    if (!observations_gather(&observations, question, error)) {
        return false;
    }
    if (!can_answer(question, &observations, answer)) {
        return true;
    }
    Posterior posterior;
    Outcomes outcomes;
    if (!posterior_fit(&posterior, &observations, question->arena, error) ||
        !outcomes_find(&outcomes, question, &posterior, error) ||
        !tails_report(question, &observations.teams, &observations.cores, answer, error)) {
        return false;
    }
    report_on_fit(question, &posterior, answer);
    return pick(question, &outcomes, answer, error) &&
           add_intervals(question, &outcomes, answer, error) &&
           chances_add(question, &outcomes, answer, error);
}
