#include "server/recommender/feedback/export_rows.h"

#include "common/base/array.h"
#include "server/recommender/feedback/join.h"
#include "server/recommender/feedback/reward_json.h"

#include <stdlib.h>
#include <xxhash.h>

struct PinnedRow {
    uint64_t cursor;
    double reward;
    const char *status;
    uint32_t reason;  /* in `reasons`, or NO_INDEX */
    uint32_t address; /* a digest */
};
typedef struct PinnedRow PinnedRow;

/* False past the last of its kind. */
static bool find_address(const RecommenderState *experiment, uint64_t cursor,
                         RewardAddress *address) {
    const ScheduleLog *const log = &experiment->schedule.log;
    const ObservedScores *const observed = experiment_observed(experiment);
    if (cursor <= log->round_count) {
        *address = (RewardAddress){cursor, log_task_of(log, (uint32_t)cursor),
                                   ids_get(&log->arm_ids, log->rounds[cursor - 1].arm)};
    } else if (cursor > HELD_CURSORS && cursor - HELD_CURSORS <= experiment->held.addresses.count) {
        *address = held_address(&experiment->held, (uint32_t)(cursor - HELD_CURSORS - 1));
    } else if (cursor > OBSERVED_CURSORS && cursor - OBSERVED_CURSORS <= observed->count) {
        const ObservedScore *const item = &observed->items[cursor - OBSERVED_CURSORS - 1];
        *address = (RewardAddress){0, ids_get(&observed->tasks, item->task),
                                   ids_get(&log->arm_ids, item->arm)};
    } else {
        return false;
    }
    return true;
}

static uint32_t digest_of(const ExportedReward *row) {
    const uint64_t task =
        XXH3_64bits_withSeed(row->task.data, row->task.size, row->round + row->answer.key);
    return (uint32_t)XXH3_64bits_withSeed(row->arm.data, row->arm.size, task);
}

static bool is_exported(const RecommenderState *experiment, uint64_t cursor) {
    if (cursor > OBSERVED_CURSORS) {
        return !experiment_observed(experiment)->items[cursor - OBSERVED_CURSORS - 1].retracted;
    }
    if (cursor > HELD_CURSORS) {
        const HeldState state = experiment->held.items[cursor - HELD_CURSORS - 1].state;
        return state != HELD_JOINED && state != HELD_RETRACTED;
    }
    const RewardState state = experiment_reward(experiment, (uint32_t)cursor).state;
    return state == REWARD_COUNTED || state == REWARD_VOIDED;
}

ExportedReward export_row_now(const RecommenderState *experiment, uint64_t cursor, Error *doubt) {
    RewardAddress address = {0};
    find_address(experiment, cursor, &address);
    ExportedReward row = {.round = address.round, .task = address.task, .arm = address.arm};
    if (cursor > OBSERVED_CURSORS) {
        row.reward = experiment_observed(experiment)->items[cursor - OBSERVED_CURSORS - 1].reward;
        row.status = FEEDBACK_STATUSES[FEEDBACK_OBSERVED];
    } else if (cursor > HELD_CURSORS) {
        const Held *const held = &experiment->held.items[cursor - HELD_CURSORS - 1];
        const bool waits = held->state == HELD_WAITING;
        row.reward = held->reward;
        row.status = FEEDBACK_STATUSES[waits ? FEEDBACK_HELD : FEEDBACK_REJECTED];
        row.reason = waits && !join_check_prospects(experiment, &address, doubt) ? doubt->detail
                                                                                 : held->reason;
    } else {
        const Reward reward = experiment_reward(experiment, (uint32_t)cursor);
        const bool voided = reward.state == REWARD_VOIDED;
        row.reward = reward.value;
        row.status = FEEDBACK_STATUSES[voided ? FEEDBACK_VOIDED : FEEDBACK_COUNTED];
        row.reason = voided ? "the platform voided the round" : NULL;
    }
    row.group = grouping_of_row(experiment_groups(experiment), &experiment->schedule.log, row.task,
                                row.round);
    row.answer = reward_spelling(experiment_answers(experiment), row.reward);
    return row;
}

static bool pin_row(ExportRows *rows, const RecommenderState *experiment, uint64_t cursor,
                    const ExportFilter *filter, Error *error) {
    Error doubt;
    const ExportedReward row = export_row_now(experiment, cursor, &doubt);
    if ((filter->has_status && row.status != FEEDBACK_STATUSES[filter->status]) ||
        (filter->round != 0 && row.round != filter->round) ||
        (filter->task.data != NULL && !text_equal(row.task, filter->task)) ||
        (filter->arm.data != NULL && !text_equal(row.arm, filter->arm))) {
        return true;
    }
    if (rows->count == filter->limit) {
        rows->next = rows->rows[rows->count - 1].cursor;
        return true;
    }
    PinnedRow pinned = {cursor, row.reward, row.status, NO_INDEX, digest_of(&row)};
    if (!ARRAY_RESERVE(rows->rows, rows->capacity, rows->count + 1, error) ||
        (row.reason != NULL &&
         !ids_intern(&rows->reasons, text_of(row.reason), &pinned.reason, error))) {
        return false;
    }
    rows->rows[rows->count++] = pinned;
    rows->has_failures = rows->has_failures || reward_is_failure(row.reward);
    rows->has_groups = rows->has_groups || row.group.data != NULL;
    rows->has_answers = rows->has_answers || reward_is_answer(row.reward);
    return true;
}

bool export_rows_pin(ExportRows *rows, const RecommenderState *experiment,
                     const ExportFilter *filter, Error *error) {
    const uint64_t starts[] = {0, HELD_CURSORS, OBSERVED_CURSORS};
    const size_t counts[] = {experiment->schedule.log.round_count, experiment->held.addresses.count,
                             experiment_observed(experiment)->count};
    bool ok = true;
    for (size_t kind = 0; kind < COUNT_OF(starts); kind++) {
        for (uint64_t cursor = (filter->after > starts[kind] ? filter->after : starts[kind]) + 1;
             ok && rows->next == 0 && cursor <= starts[kind] + counts[kind]; cursor++) {
            ok = !is_exported(experiment, cursor) ||
                 pin_row(rows, experiment, cursor, filter, error);
        }
    }
    return ok;
}

bool export_rows_get(const ExportRows *rows, size_t index, const RecommenderState *experiment,
                     ExportedReward *reward, Error *error) {
    const PinnedRow *const pinned = &rows->rows[index];
    RewardAddress address = {0};
    const AnswerSet *const answers = experiment_answers(experiment);
    const bool found =
        find_address(experiment, pinned->cursor, &address) &&
        (!reward_is_answer(pinned->reward) || reward_label(pinned->reward) < answers->count);
    *reward = (ExportedReward){
        .round = address.round,
        .task = address.task,
        .arm = address.arm,
        .group = grouping_of_row(experiment_groups(experiment), &experiment->schedule.log,
                                 address.task, address.round),
        .reward = pinned->reward,
        .answer = found ? reward_spelling(answers, pinned->reward) : (Spelling){0},
        .status = pinned->status,
        .reason = pinned->reason == NO_INDEX ? NULL : ids_get(&rows->reasons, pinned->reason).data};
    return (found && digest_of(reward) == pinned->address) ||
           FAIL(error, ERROR_NOT_FOUND, "the experiment was deleted during the export");
}

size_t export_rows_memory(const ExportRows *rows) {
    return rows->count * sizeof *rows->rows + ids_memory(&rows->reasons);
}

void export_rows_free(ExportRows *rows) {
    free(rows->rows);
    ids_free(&rows->reasons);
    *rows = (ExportRows){0};
}
