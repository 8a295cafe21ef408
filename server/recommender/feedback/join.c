#include "server/recommender/feedback/join.h"

#include "common/schedule/budget.h"

#include <inttypes.h>

static Text arm_of(const ScheduleLog *log, uint32_t round) {
    return ids_get(&log->arm_ids, log->rounds[round - 1].arm);
}

bool join_check_range(const Settings *settings, double reward, Error *error) {
    const double *const range = settings->reward_range;
    if (reward_is_answer(reward)) {
        return (settings->goal == GOAL_MAXIMIZE && reward_is_in_range(settings, 0) &&
                reward_is_in_range(settings, 1)) ||
               FAIL(error, ERROR_INVALID,
                    "a right answer scores 1 and a wrong one 0, so answers need the goal maximize, "
                    "and a 'reward_range' that holds both");
    }
    return reward_is_in_range(settings, reward) ||
           FAIL(error, ERROR_INVALID, "the score is outside the 'reward_range', [%.15g, %.15g]",
                range[0], range[1]);
}

static bool check_imported(const ScheduleLog *log, uint64_t round, Error *error) {
    if (round <= log->round_count) {
        return true;
    }
    return log->stopped
               ? FAIL(error, ERROR_INVALID,
                      "there is no trial %" PRIu64 ": the experiment stopped after trial %zu",
                      round, log->round_count)
               : FAIL(error, ERROR_ROUND_NOT_IMPORTED,
                      "trial %" PRIu64 " has not arrived yet: the schedule here has %zu trials",
                      round, log->round_count);
}

/* A void takes no score from the requester. But a row that names only its task may be meant for the
 * arm that gets the task next. */
static bool check_is_meant(const ScheduleLog *log, const RewardAddress *address, uint32_t round,
                           Error *error) {
    return !log->rounds[round - 1].voided || address->round != 0 || address->arm.data != NULL ||
           FAIL(error, ERROR_ROUND_VOIDED,
                "trial %" PRIu32
                " was voided; to score it all the same, give the 'arm' or the 'round'",
                round);
}

static bool find_by_round(const ScheduleLog *log, const RewardAddress *address, uint32_t *round,
                          Error *error) {
    if (!check_imported(log, address->round, error)) {
        return false;
    }
    *round = (uint32_t)address->round;
    const Text arm = arm_of(log, *round);
    const Text task = log_task_of(log, *round);
    if (address->arm.data != NULL && !text_equal(address->arm, arm)) {
        return FAIL(error, ERROR_INVALID, "trial %" PRIu32 " went to arm '%s', not '%.*s'", *round,
                    arm.data, TEXT_ARGS(address->arm));
    }
    if (address->task.data != NULL && !text_equal(address->task, task)) {
        return task.data == NULL
                   ? FAIL(error, ERROR_INVALID, "trial %" PRIu32 " has no task, so not '%.*s'",
                          *round, TEXT_ARGS(address->task))
                   : FAIL(error, ERROR_INVALID, "trial %" PRIu32 " is for task '%s', not '%.*s'",
                          *round, task.data, TEXT_ARGS(address->task));
    }
    return true;
}

/* The task's one standing round for that arm, or else its latest voided one. */
static bool find_by_task(Joiner *joiner, const RewardAddress *address, uint32_t *round,
                         Error *error) {
    const ScheduleLog *const log = &joiner->experiment->schedule.log;
    const uint32_t last = log_last_round_of(log, address->task);
    if (last == 0) {
        return log->stopped ? FAIL(error, ERROR_INVALID,
                                   "there is no task '%.*s', and the experiment has stopped",
                                   TEXT_ARGS(address->task))
                            : FAIL(error, ERROR_ROUND_NOT_IMPORTED,
                                   "task '%.*s' is not in the schedule that has arrived so far",
                                   TEXT_ARGS(address->task));
    }
    const bool names_arm = address->arm.data != NULL;
    const uint32_t arm = names_arm ? ids_find(&log->arm_ids, address->arm) : NO_INDEX;
    TaskMatch match = {0};
    if ((!names_arm || arm != NO_INDEX) &&
        !task_index_match(&joiner->tasks, log, last, arm, &match, error)) {
        return false;
    }
    if (match.standing > 1) {
        return FAIL(error, ERROR_INVALID,
                    "task '%.*s' has %" PRIu32 " trials; give the arm or the trial's number",
                    TEXT_ARGS(address->task), match.standing);
    }
    *round = match.round;
    return *round != 0 ||
           FAIL(error, ERROR_INVALID,
                "task '%.*s' did not go to arm '%.*s'; its last trial went to '%s'",
                TEXT_ARGS(address->task), TEXT_ARGS(address->arm), arm_of(log, last).data);
}

bool join_find_round(Joiner *joiner, const RewardAddress *address, uint32_t *round, Error *error) {
    return address->round != 0
               ? find_by_round(&joiner->experiment->schedule.log, address, round, error)
               : find_by_task(joiner, address, round, error);
}

/* A sheet that is posted again must not credit a task's new arm with the score of its old one. */
static bool check_no_echo(const RecommenderState *experiment, const RewardAddress *address,
                          double reward, uint32_t round, Error *error) {
    const ScheduleLog *const log = &experiment->schedule.log;
    if (address->round != 0 || address->arm.data != NULL) {
        return true;
    }
    for (uint32_t at = log->last_round_of_task[log->rounds[round - 1].task]; at != 0;
         at = log->rounds[at - 1].previous_of_task) {
        const Reward old = experiment_reward(experiment, at);
        if (log->rounds[at - 1].voided && old.state != REWARD_NONE && old.value == reward) {
            return FAIL(error, ERROR_INVALID,
                        "the row is ambiguous: task '%.*s' went to arm '%s' in trial %" PRIu32
                        ", and before to arm '%s' in trial %" PRIu32
                        ", which was voided; give the arm or the trial's number",
                        TEXT_ARGS(address->task), arm_of(log, round).data, round,
                        arm_of(log, at).data, at);
        }
    }
    return true;
}

static bool check_vacant(Reward stored, uint32_t round, Error *error) {
    return stored.state == REWARD_NONE ||
           FAIL(error, ERROR_REWARD_CONFLICT, "trial %" PRIu32 " %s", round,
                stored.state == REWARD_RETRACTED ? "had its score retracted"
                                                 : "already has another score");
}

RewardFit join_reward(Joiner *joiner, const RewardAddress *address, double reward, uint32_t *round,
                      Error *why) {
    const RecommenderState *const experiment = joiner->experiment;
    const ScheduleLog *const log = &experiment->schedule.log;
    const RewardFit misfit = address->round != 0 || log->stopped ? FIT_NEVER : FIT_NOT_YET;
    if (!join_check_range(&log->settings, reward, why)) {
        return FIT_NEVER;
    }
    if (!join_find_round(joiner, address, round, why)) {
        if (why->kind == ERROR_ROUND_NOT_IMPORTED) {
            return FIT_EARLY;
        }
        /* Without an arm it was ambiguous, and later voids must not settle that. */
        return address->arm.data == NULL || why->kind == ERROR_NO_MEMORY ? FIT_NEVER : misfit;
    }
    if (reward_is_answer(reward) && log->rounds[*round - 1].task == NO_INDEX) {
        error_set(why, ERROR_INVALID,
                  "trial %" PRIu32
                  " has no task, and an answer needs one: draw trials with 'tasks'",
                  *round);
        return FIT_NEVER;
    }
    const Reward stored = experiment_reward(experiment, *round);
    const bool may_repeat =
        stored.state != REWARD_NONE && !(joiner->replaces && stored.state == REWARD_RETRACTED);
    if (may_repeat && stored.value == reward) {
        return FIT_DUPLICATE;
    }
    if (!check_is_meant(log, address, *round, why)) {
        return misfit;
    }
    return check_no_echo(experiment, address, reward, *round, why) &&
                   (joiner->replaces || check_vacant(stored, *round, why))
               ? FIT_NEW
               : FIT_NEVER;
}

bool join_check_prospects(const RecommenderState *experiment, const RewardAddress *address,
                          Error *error) {
    const ScheduleLog *const log = &experiment->schedule.log;
    if (!stored_schedule_started(&experiment->schedule)) {
        return true;
    }
    if (address->arm.data != NULL && ids_find(&log->arm_ids, address->arm) == NO_INDEX) {
        return FAIL(error, ERROR_INVALID, "there is no arm '%.*s'", TEXT_ARGS(address->arm));
    }
    const uint64_t most = log->budget.max_rounds;
    if (most > 0 && address->round > most + log->voided_count) {
        return FAIL(error, ERROR_BUDGET_SPENT,
                    "trial %" PRIu64 " is past the budget of %" PRIu64 " trials", address->round,
                    most);
    }
    return !budget_is_spent(log) ||
           FAIL(error, ERROR_BUDGET_SPENT, "it has no trial, and the budget allows no more");
}
