#include "server/recommender/feedback/intake.h"

#include "common/base/limits.h"
#include "common/base/memory.h"
#include "server/recommender/feedback/group_intake.h"

/* In an address, it sets an observation apart from every reward. */
static const uint64_t OBSERVED_ROUND = UINT64_MAX;

bool intake_start(Intake *batch, Error *error) {
    batch->fates = memory_new(batch->count, sizeof *batch->fates, error);
    batch->first_rows = memory_new(batch->count, sizeof *batch->first_rows, error);
    return batch->fates != NULL && batch->first_rows != NULL;
}

static RewardAddress address_of(const FeedbackRow *row) {
    return (RewardAddress){row->observed ? OBSERVED_ROUND : row->round, row->task, row->arm};
}

static bool write_address(Intake *batch, const FeedbackRow *row, Error *error) {
    const RewardAddress address = address_of(row);
    buffer_truncate(&batch->address, 0);
    address_write(&batch->address, &address);
    return buffer_ok(&batch->address, error);
}

/* Two rows of one request can repeat or contradict each other, too. */
static bool claim(Intake *batch, size_t index, Text target, RowOutcome outcome, Error *error) {
    RowFate *const fate = &batch->fates[index];
    const size_t claimed = batch->targets.count;
    uint32_t number = 0;
    if (batch->count > 1 && !ids_intern(&batch->targets, target, &number, error)) {
        return false;
    }
    if (number == claimed) {
        batch->first_rows[number] = (uint32_t)index;
        fate->outcome = outcome;
        return true;
    }
    const FeedbackRow *const first = &batch->rows[batch->first_rows[number]];
    if (first->reward != batch->rows[index].reward) {
        return FAIL(error, ERROR_REWARD_CONFLICT, "%s %u gives the same %s another score",
                    first->line == 0 ? "row" : "line", first->line == 0 ? first->row : first->line,
                    first->observed ? "arm and task" : "trial");
    }
    fate->outcome = ROW_DUPLICATE;
    return true;
}

static bool find_observed_arm(const RecommenderState *experiment, const FeedbackRow *row,
                              uint32_t *arm, Error *error) {
    const ScheduleLog *const log = &experiment->schedule.log;
    if (!stored_schedule_started(&experiment->schedule)) {
        return FAIL(error, ERROR_ROUND_NOT_IMPORTED,
                    "an observation needs the arms; carry the schedule over and retry");
    }
    if (log_row_width(log) > 0) {
        return FAIL(
            error, ERROR_UNSUPPORTED,
            "this experiment has a kernel for every trial, and a score from elsewhere has none");
    }
    *arm = ids_find(&log->arm_ids, row->arm);
    return *arm != NO_INDEX ||
           FAIL(error, ERROR_INVALID, "there is no arm '%.*s' in the schedule imported so far",
                TEXT_ARGS(row->arm));
}

/* Another experiment may have had other arms, and several scores for an arm and a task, of which
 * the first is taken. The row's address has just been written. */
static bool is_left_behind(const Intake *batch, const FeedbackRow *row) {
    const StoredSchedule *const schedule = &batch->joiner.experiment->schedule;
    return row->is_carried && stored_schedule_started(schedule) &&
           (ids_find(&schedule->log.arm_ids, row->arm) == NO_INDEX ||
            ids_find(&batch->targets, buffer_text(&batch->address)) != NO_INDEX);
}

static bool judge_observation(Intake *batch, size_t index, Error *error) {
    const RecommenderState *const experiment = batch->joiner.experiment;
    const FeedbackRow *const row = &batch->rows[index];
    RowFate *const fate = &batch->fates[index];
    if (!write_address(batch, row, error)) {
        return false;
    }
    if (is_left_behind(batch, row)) {
        fate->outcome = ROW_SKIPPED;
        return true;
    }
    if (!find_observed_arm(experiment, row, &fate->target, error) ||
        !join_check_range(&experiment->schedule.log.settings, row->reward, error)) {
        return false;
    }
    const ObservedScore *const stored =
        observed_find(experiment_observed(experiment), fate->target, row->task);
    const bool repeats = stored != NULL && stored->reward == row->reward &&
                         !(stored->retracted && batch->joiner.replaces);
    if (stored != NULL && !repeats && !batch->joiner.replaces) {
        return FAIL(error, ERROR_REWARD_CONFLICT, "arm '%.*s' on task '%.*s' %s",
                    TEXT_ARGS(row->arm), TEXT_ARGS(row->task),
                    stored->retracted ? "had its score from elsewhere retracted"
                                      : "already has another score from elsewhere");
    }
    if (!claim(batch, index, buffer_text(&batch->address), repeats ? ROW_DUPLICATE : ROW_ACCEPTED,
               error)) {
        return false;
    }
    fate->is_uncounted = repeats && stored->retracted;
    batch->new_observations +=
        (stored == NULL || stored->retracted) && fate->outcome == ROW_ACCEPTED;
    return true;
}

/* `why` is what keeps it from its round. */
static bool judge_early_row(Intake *batch, size_t index, const Error *why, Error *error) {
    const HeldRewards *const held = &batch->joiner.experiment->held;
    const FeedbackRow *const row = &batch->rows[index];
    RowFate *const fate = &batch->fates[index];
    if (!write_address(batch, row, error)) {
        return false;
    }
    const Text address = buffer_text(&batch->address);
    const uint32_t found = held_find(held, address);
    if (found != NO_INDEX && batch->joiner.replaces) {
        return claim(batch, index, address, ROW_HELD, error);
    }
    if (found != NO_INDEX && held->items[found].reward == row->reward) {
        *fate = (RowFate){.outcome = ROW_DUPLICATE, .is_uncounted = true};
        return true;
    }
    if (!batch->hold) {
        return FAIL(error, why->kind, "%s", why->detail);
    }
    if (found != NO_INDEX) {
        return FAIL(error, ERROR_REWARD_CONFLICT, "another score is already held for this trial");
    }
    const bool ok = claim(batch, index, address, ROW_HELD, error);
    batch->newly_held += fate->outcome == ROW_HELD;
    return ok;
}

static bool judge_reward(Intake *batch, size_t index, Error *doubt, Error *error) {
    const RecommenderState *const experiment = batch->joiner.experiment;
    const FeedbackRow *const row = &batch->rows[index];
    RowFate *const fate = &batch->fates[index];
    const RewardAddress address = address_of(row);
    Error why;
    const RewardFit fit = join_reward(&batch->joiner, &address, row->reward, &fate->target, &why);
    if (fit == FIT_NEVER) {
        *error = why;
        return false;
    }
    if (fit == FIT_DUPLICATE && !batch->joiner.replaces) {
        fate->outcome = ROW_DUPLICATE;
        fate->is_uncounted = experiment_reward(experiment, fate->target).state == REWARD_RETRACTED;
        return true;
    }
    if (fit == FIT_NEW || fit == FIT_DUPLICATE) {
        const Text round = {(const char *)&fate->target, sizeof fate->target};
        return claim(batch, index, round, fit == FIT_NEW ? ROW_ACCEPTED : ROW_DUPLICATE, error);
    }
    fate->target = 0;
    if (!judge_early_row(batch, index, &why, error)) {
        return false;
    }
    if (join_check_prospects(experiment, &address, doubt) && fit == FIT_NOT_YET) {
        *doubt = why;
    }
    return true;
}

static bool judge_group(Intake *batch, size_t index, Error *error) {
    const FeedbackRow *const row = &batch->rows[index];
    RowFate *const fate = &batch->fates[index];
    const bool ok =
        row->group.data == NULL || fate->outcome == ROW_SKIPPED ||
        group_intake_judge(&batch->groups, batch->joiner.experiment, row,
                           row->observed ? 0 : fate->target, batch->joiner.replaces, error);
    fate->outcome = ok ? fate->outcome : ROW_REFUSED;
    return ok;
}

bool intake_judge(Intake *batch, size_t index, Error *doubt, Error *error) {
    const FeedbackRow *const row = &batch->rows[index];
    doubt->kind = ERROR_NONE;
    const bool fits = row->problem != ERROR_NONE ? FAIL(error, row->problem, "%s", row->detail)
                      : row->observed            ? judge_observation(batch, index, error)
                                                 : judge_reward(batch, index, doubt, error);
    const bool ok = fits && judge_group(batch, index, error);
    batch->totals[batch->fates[index].outcome]++;
    return ok;
}

bool intake_check_whole(const Intake *batch, Error *error) {
    if (batch->id != NULL && strlen(batch->id) != SCHEDULE_ID_BYTES) {
        return FAIL(error, ERROR_INVALID, "'id' must be the experiment's id, of %d characters",
                    SCHEDULE_ID_BYTES);
    }
    const RecommenderState *const experiment = batch->joiner.experiment;
    const HeldRewards *const held = &experiment->held;
    if (held->addresses.count - held->in_state[HELD_JOINED] - held->in_state[HELD_RETRACTED] +
            batch->newly_held >
        LIMIT_HELD_REWARDS) {
        return FAIL(error, ERROR_OVER_LIMIT, "an experiment holds at most %zu scores",
                    LIMIT_HELD_REWARDS);
    }
    if (!group_intake_check_limit(&batch->groups, experiment, error)) {
        return false;
    }
    return experiment_observed(experiment)->standing + batch->new_observations <=
               LIMIT_OBSERVATIONS ||
           FAIL(error, ERROR_OVER_LIMIT, "an experiment has at most %zu observations",
                LIMIT_OBSERVATIONS);
}

static bool store_held(Intake *batch, const FeedbackRow *row, Change *change, Error *error) {
    const RecommenderState *const experiment = change->state;
    if (!write_address(batch, row, error) ||
        !experiment_hold(buffer_text(&batch->address), row->reward, change, error)) {
        return false;
    }
    return batch->id == NULL || stored_schedule_started(&experiment->schedule) ||
           experiment_hold_for(held_find(&experiment->held, buffer_text(&batch->address)),
                               batch->id, change, error);
}

/* A correction takes the place of a rejected reward at its address. */
static bool drop_held(Intake *batch, const FeedbackRow *row, Change *change, Error *error) {
    const RecommenderState *const experiment = change->state;
    if (!write_address(batch, row, error)) {
        return false;
    }
    const uint32_t found = held_find(&experiment->held, buffer_text(&batch->address));
    return found == NO_INDEX || experiment_set_held_state(found, HELD_JOINED, NULL, change, error);
}

static bool store_row(Intake *batch, const FeedbackRow *row, RowFate fate, Change *change,
                      Error *error) {
    const bool is_new = fate.outcome == ROW_ACCEPTED;
    if (row->observed) {
        return !is_new || experiment_observe(fate.target, row->task, row->reward, change, error);
    }
    if (fate.outcome == ROW_HELD) {
        return store_held(batch, row, change, error);
    }
    return (!is_new || experiment_set_reward(fate.target, row->reward, change, error)) &&
           (!batch->joiner.replaces || fate.target == 0 || drop_held(batch, row, change, error));
}

bool intake_store(Intake *batch, Change *change, Error *error) {
    bool ok = true;
    for (size_t index = 0; ok && index < batch->count; index++) {
        ok = store_row(batch, &batch->rows[index], batch->fates[index], change, error);
    }
    return ok && group_intake_store(&batch->groups, change, error);
}

void intake_free(Intake *batch) {
    task_index_free(&batch->joiner.tasks);
    free(batch->fates);
    free(batch->first_rows);
    ids_free(&batch->targets);
    buffer_free(&batch->address);
    grouping_free(&batch->groups);
}
