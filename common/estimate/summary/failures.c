#include "common/estimate/summary/failures.h"

/* An arm's rate of failure may pass the others' by this many standard errors and still be the same
 * rate. Where the others never fail, that allows nothing. */
static const double COMMON_RATE_ERRORS = 2;

/* An arm without a score is ruled out after this many failures in a row, once an arm that works
 * would be so unlucky with less than this chance. */
static const double FAILURES_TO_RULE_OUT = 3;
static const double BAD_LUCK = 0.01;

static double trials_of(const ArmFailures *arm) {
    return (double)arm->scored + arm->failed;
}

/* Without a range, and where more is better, a failure achieves nothing, which is 0. */
static void find_worst(Failures *failures, const Settings *settings, double lowest,
                       double highest) {
    const bool minimizes = goal_sign(settings->goal) < 0;
    failures->score = settings->has_reward_range ? settings->reward_range[minimizes]
                      : minimizes                ? highest
                                                 : fmin(lowest, 0);
    failures->is_score_mild = !settings->has_reward_range && (minimizes || lowest < 0);
}

static void tally(Failures *failures, const ScheduleLog *log, const RewardList *list) {
    double lowest = INFINITY;
    double highest = -INFINITY;
    for (const CountedReward *item = list->items; item < list->items + list->count; item++) {
        if (reward_is_failure(item->reward)) {
            failures->arms[item->arm].failed++;
            failures->count++;
        } else {
            failures->arms[item->arm].scored++;
            lowest = lowest < item->reward ? lowest : item->reward;
            highest = highest > item->reward ? highest : item->reward;
        }
    }
    for (ArmFailures *arm = failures->arms; arm < failures->arms + log->arm_count; arm++) {
        arm->has_no_score = arm->failed > 0 && arm->scored == 0;
    }
    find_worst(failures, &log->settings, lowest, highest);
}

/* Of the arms that have a score. */
typedef struct {
    double failed;
    double trials;
    double ceiling; /* on a rate that all suffer: the soundest arm's can hardly be higher */
} FailureRates;

static FailureRates rates_of(const Failures *failures, size_t arm_count) {
    FailureRates rates = {.ceiling = 1};
    for (const ArmFailures *arm = failures->arms; arm < failures->arms + arm_count; arm++) {
        if (arm->scored > 0) {
            const double most =
                arm->failed + COMMON_RATE_ERRORS * (sqrt(arm->failed) + COMMON_RATE_ERRORS);
            rates.failed += arm->failed;
            rates.trials += trials_of(arm);
            rates.ceiling = fmin(rates.ceiling, most / trials_of(arm));
        }
    }
    return rates;
}

/* With s scores at a rate r, about s·r / (1 − r) failures are to be expected. */
static uint32_t count_beyond(const ArmFailures *arm, const FailureRates *rates) {
    const double others = fmax(rates->trials - trials_of(arm), 1);
    const double usual = fmin((rates->failed - arm->failed) / others, rates->ceiling);
    const double variance = usual * (1 - usual) * (1 / trials_of(arm) + 1 / others);
    const double common = usual + COMMON_RATE_ERRORS * sqrt(variance);
    return common >= 1
               ? 0
               : (uint32_t)fmax(round(arm->failed - arm->scored * common / (1 - common)), 0);
}

/* The failures of an arm without a score do not count. Until it is ruled out it is as doubtful as
 * an untried arm, which keeps it on the shortlists and the verdict waiting for it. */
static void count_excess(Failures *failures, size_t arm_count) {
    const FailureRates rates = rates_of(failures, arm_count);
    for (ArmFailures *arm = failures->arms; arm < failures->arms + arm_count; arm++) {
        arm->is_ruled_out = arm->has_no_score && rates.trials > 0 &&
                            arm->failed >= FAILURES_TO_RULE_OUT &&
                            pow(rates.failed / rates.trials, arm->failed) < BAD_LUCK;
        arm->counted = arm->scored > 0 ? count_beyond(arm, &rates) : 0;
    }
}

bool failures_score(Failures *failures, const ScheduleLog *log, const Query *query,
                    RewardList *list, Arena *arena, Error *error) {
    *failures = (Failures){0};
    failures->arms = ARENA_NEW(arena, ArmFailures, log->arm_count);
    uint64_t *const owed = ARENA_NEW(arena, uint64_t, log->arm_count);
    RewardList scored = {ARENA_NEW(arena, CountedReward, list->count),
                         .task_numbers = list->task_numbers};
    if (!arena_ok(arena, error)) {
        return false;
    }
    tally(failures, log, list);
    if (query->has_failure_score) {
        failures->score = query->failure_score;
        failures->is_score_mild = false;
        for (size_t arm = 0; arm < log->arm_count; arm++) {
            failures->arms[arm].counted = failures->arms[arm].failed;
        }
    } else {
        count_excess(failures, log->arm_count);
    }
    for (size_t index = 0; index < list->count; index++) {
        CountedReward item = list->items[index];
        if (reward_is_failure(item.reward)) {
            /* Those that count are spread evenly over the arm's failures, or they would be drift.
             */
            const ArmFailures *const arm = &failures->arms[item.arm];
            owed[item.arm] += arm->counted;
            if (owed[item.arm] < arm->failed) {
                continue;
            }
            owed[item.arm] -= arm->failed;
            item.reward = failures->score;
        }
        scored.items[scored.count++] = item;
    }
    *list = scored;
    return true;
}
