#include "common/estimate/recommend.h"

#include "common/base/work.h"
#include "common/estimate/findings/checks.h"
#include "common/estimate/model/bayes.h"
#include "common/estimate/verdict/bar.h"
#include "common/estimate/verdict/checking.h"
#include "common/estimate/verdict/regret_bound.h"
#include "common/estimate/verdict/verdict.h"

#include <math.h>

typedef struct {
    bool (*answer)(const Question *question, Recommendation *answer, Error *error);
    /* Refuses a log or query that it cannot work with. NULL where any will do. */
    bool (*check)(const ScheduleLog *log, const Query *query, Error *error);
    /* It gives chances, can answer before the first reward, and holds under steering. */
    bool has_posterior;
} EstimatorSpec;

static bool check_unbiased(const ScheduleLog *log, const Query *query, Error *error) {
    if (log_dual_width(log) == 0) {
        return FAIL(error, ERROR_UNSUPPORTED,
                    "estimator 'unbiased' needs the schedule 'random' or 'john', not '%s'",
                    SCHEDULE_NAMES[log->settings.schedule]);
    }
    if (query->ignore_prior && log_feature_width(log) > log->settings.dimension) {
        return FAIL(error, ERROR_UNSUPPORTED,
                    "estimator 'unbiased' cannot honour prior=none here, because the schedule's "
                    "weights were computed from the history; 'least_squares' can");
    }
    return log->requests.shortlist_count == 0 ||
           FAIL(error, ERROR_UNSUPPORTED,
                "estimator 'unbiased' needs a schedule that is independent of the scores, and "
                "this one followed shortlists; use 'bayes'");
}

#define AS_NAME(constant, name, ...) name,
#define AS_SPEC(constant, name, ...) {__VA_ARGS__},

const char *const ESTIMATOR_NAMES[] = {ESTIMATORS(AS_NAME) NULL};
static const EstimatorSpec SPECS[] = {ESTIMATORS(AS_SPEC)};

static bool check_prices(const ScheduleLog *log, const Query *query, Error *error) {
    const char *const asked = query->has_good_enough    ? "good_enough"
                              : query->max_price > 0    ? "max_price"
                              : query->price_weight > 0 ? "price_weight"
                                                        : NULL;
    return asked == NULL || query->prices != NULL || log->settings.priced ||
           FAIL(error, ERROR_UNSUPPORTED, "%s needs prices, and this experiment has none", asked);
}

static bool check_posterior(const Query *query, Error *error) {
    const char *const asked = query->has_good_enough   ? "good_enough"
                              : query->has_threshold   ? "threshold"
                              : query->has_versus      ? "versus"
                              : query->group_count > 0 ? "group"
                              : query->by_group        ? "by=group"
                              : query->task_count > 0  ? "task_count"
                                                       : NULL;
    return asked == NULL || SPECS[query->estimator].has_posterior ||
           FAIL(error, ERROR_UNSUPPORTED, "%s needs estimator 'bayes', not '%s'", asked,
                ESTIMATOR_NAMES[query->estimator]);
}

bool query_check(const ScheduleLog *log, const Query *query, Error *error) {
    if (query->select == 0) {
        return FAIL(error, ERROR_INVALID, "select must be at least 1");
    }
    if (query->has_good_enough && query->select > 1) {
        return FAIL(error, ERROR_INVALID, "good_enough picks one arm, so select must be 1");
    }
    if (query->has_threshold && query->has_good_enough) {
        return FAIL(error, ERROR_INVALID, "threshold and good_enough are two questions: ask one");
    }
    if (query->has_threshold && !reward_is_in_range(&log->settings, query->threshold)) {
        return FAIL(error, ERROR_INVALID, "the threshold is outside the 'reward_range'");
    }
    if (query->has_failure_score && !reward_is_in_range(&log->settings, query->failure_score)) {
        return FAIL(error, ERROR_INVALID, "the score of a failure is outside the 'reward_range'");
    }
    if (query->group_count > 0 && query->task_count > 0) {
        return FAIL(error, ERROR_INVALID,
                    "group asks about tasks to come, so it does not go with task_count");
    }
    if ((query->group_count > 0 || query->by_group) && log_row_width(log) > 0) {
        return FAIL(error, ERROR_UNSUPPORTED,
                    "this experiment has a kernel for every trial, so its tasks have no groups");
    }
    if (query->has_through && query->since > query->through) {
        return FAIL(error, ERROR_INVALID, "since cannot be after through");
    }
    const EstimatorSpec *const spec = &SPECS[query->estimator];
    return check_prices(log, query, error) && check_posterior(query, error) &&
           (spec->check == NULL || spec->check(log, query, error));
}

static size_t count_observations(const CountedReward *rewards, size_t count) {
    return count - rewards_of_rounds(rewards, count);
}

static void note_limits_of_estimator(const Question *question, Recommendation *answer) {
    const Query *const query = question->query;
    const size_t observations =
        count_observations(question->all_rewards->items, question->all_rewards->count);
    if (!isnan(query->tolerance)) {
        add_finding(answer, FINDING_PARAMETER_IGNORED, NULL, 0,
                    "Estimator '%s' gives no chance of being within a gap.",
                    ESTIMATOR_NAMES[query->estimator]);
    }
    if (question_has_groups(question)) {
        add_finding(answer, FINDING_PARAMETER_IGNORED, NULL, 0,
                    "Estimator '%s' takes no account of groups, so its intervals may be too "
                    "narrow, and it gives no regret bound.",
                    ESTIMATOR_NAMES[query->estimator]);
    }
    if (grading_has_doubt(question->grading)) {
        add_finding(answer, FINDING_BIASED_ESTIMATES, NULL, 0,
                    "Estimator '%s' takes the grades of unchecked answers for certain, so its "
                    "intervals are too narrow.",
                    ESTIMATOR_NAMES[query->estimator]);
    }
    if (query->estimator == ESTIMATOR_UNBIASED && observations > 0) {
        add_finding(answer, FINDING_OBSERVATIONS_IGNORED, NULL, 0,
                    "Estimator 'unbiased' weighs a score by the chance of its trial, so it leaves "
                    "out those from elsewhere: %zu.",
                    observations);
    }
    if (question->log->requests.shortlist_count > 0) {
        add_finding(answer, FINDING_STEERED, NULL, 0,
                    "Shortlists steered this schedule, so arms with lucky scores got more trials "
                    "and other tasks. Estimator '%s' assumes otherwise: its estimates and "
                    "intervals may mislead, and it gives no regret bound.",
                    ESTIMATOR_NAMES[query->estimator]);
    }
}

static void add_values(const Question *question, Recommendation *answer) {
    for (size_t place = 0; question->prices != NULL && place < answer->ranking_count; place++) {
        RankedArm *const row = &answer->ranking[place];
        row->value = row->estimate - question->sign * question->price_weight * row->price;
    }
}

/* The estimator's arrays are gone before the checks make theirs. */
static bool run_estimator(const Question *question, Recommendation *answer, Error *error) {
    Arena arena = {0};
    Question own = *question;
    own.arena = &arena;
    const bool ok = SPECS[question->query->estimator].answer(&own, answer, error);
    arena_free(&arena);
    return ok;
}

static bool answer_question(const Question *question, Recommendation *answer, Error *error) {
    const Query *const query = question->query;
    const EstimatorSpec *const spec = &SPECS[query->estimator];
    answer->feedback = question->reward_count;
    answer->has_range = question->log->settings.has_reward_range;
    answer->observations = count_observations(question->rewards, question->reward_count);
    answer->price_weight = question->price_weight;
    answer->failed = question->failures.count;
    if (query->has_threshold && !bar_start(question, &answer->bar, error)) {
        return false;
    }
    if (question->select == 0) {
        add_finding(answer, FINDING_NO_ARMS, NULL, 0,
                    "There is no arm to recommend: every arm %sis retired%s.",
                    answer->failed > 0 ? "has only failed, or " : "",
                    query->max_price > 0 ? ", excluded or over the price limit" : " or excluded");
        return true;
    }
    if (question->select < query->select) {
        add_finding(answer, FINDING_TOO_FEW_ARMS, NULL, 0,
                    "%zu arms were asked for, but only %zu can be recommended.", query->select,
                    question->select);
    }
    if (answer->feedback == 0 && !spec->has_posterior) {
        add_finding(answer, FINDING_NO_FEEDBACK, NULL, 0,
                    "There is no score yet, and estimator '%s' cannot answer without.",
                    ESTIMATOR_NAMES[query->estimator]);
        return true;
    }
    if (!spec->has_posterior) {
        note_limits_of_estimator(question, answer);
    }
    if (!work_is_wanted(error) || !run_estimator(question, answer, error)) {
        return false;
    }
    add_values(question, answer);
    if (query->has_good_enough && answer->selected_count > 0 && !answer->good_enough.found) {
        add_finding(answer, FINDING_NONE_GOOD_ENOUGH, answer->selected, 1,
                    "No arm is within %g of the best with a chance of %.0f%% yet, so the pick is "
                    "the leader, '%s'. More scores or a wider gap would find one.",
                    query->good_enough, 100 * GOOD_ENOUGH_CHANCE,
                    arm_id(question, answer->selected[0]));
    }
    return true;
}

static bool run_checks(Question *question, Recommendation *answer, Error *error) {
    question->answer_again = answer_question;
    check_failures(question, answer);
    return check_missing_rewards(question, answer, error) && check_drift(question, answer, error) &&
           check_voids(question, answer, error) &&
           check_platform_changes(question, answer, error) &&
           add_checking(question, answer, error) &&
           (question->query->estimator != ESTIMATOR_BAYES || grading_has_doubt(question->grading) ||
            add_regret_bound(question, answer, error));
}

bool recommend_from(const ScheduleLog *log, const RewardList *rewards, const Query *query,
                    Recommendation *recommendation, Error *error) {
    *recommendation = recommendation_empty();
    Arena arena = {0};
    Question question;
    const bool ok = query_check(log, query, error) &&
                    question_start(&question, log, rewards, query, &arena, error) &&
                    answer_question(&question, recommendation, error) &&
                    (query->skips_checks || run_checks(&question, recommendation, error));
    if (ok && question_has_groups(&question)) { /* every bound takes the tasks as independent */
        recommendation->regret_bound = NAN;
    }
    if (ok && query->has_threshold) {
        bar_make_calls(&question, recommendation);
    }
    recommendation->verdict = verdict_of(query, recommendation);
    arena_free(&arena);
    return ok;
}

bool recommend(const ScheduleLog *log, Evidence *evidence, const Query *query,
               Recommendation *recommendation, Error *error) {
    *recommendation = recommendation_empty();
    Arena arena = {0};
    const RewardList rewards = evidence_list(evidence, log, &arena);
    const bool ok =
        arena_ok(&arena, error) && recommend_from(log, &rewards, query, recommendation, error);
    arena_free(&arena);
    return ok;
}
