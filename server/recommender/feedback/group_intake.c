#include "server/recommender/feedback/group_intake.h"

#include "common/base/limits.h"

bool group_intake_judge(Grouping *given, const RecommenderState *experiment, const FeedbackRow *row,
                        uint32_t round, bool replaces, Error *error) {
    const ScheduleLog *const log = &experiment->schedule.log;
    if (log_row_width(log) > 0) {
        return FAIL(error, ERROR_UNSUPPORTED,
                    "this experiment has a kernel for every trial, so its tasks have no groups");
    }
    const uint64_t number = round > 0 ? round : row->round;
    const Text task = round > 0 ? log_task_of(log, round) : row->task;
    MemberSpace space;
    const Text member = group_member(task, number, &space);
    const Text earlier = grouping_find(given, member);
    const Text other = earlier.data != NULL || replaces
                           ? earlier
                           : grouping_of_row(experiment_groups(experiment), log, task, number);
    if (other.data != NULL && !text_equal(other, row->group)) {
        return FAIL(error, ERROR_REWARD_CONFLICT,
                    "a task has one group, and %s puts this one in '%.*s'",
                    earlier.data != NULL ? "an earlier row" : "a stored score", TEXT_ARGS(other));
    }
    return grouping_set(given, member, row->group, error);
}

bool group_intake_check_limit(const Grouping *given, const RecommenderState *experiment,
                              Error *error) {
    const IdTable *const known = &experiment_groups(experiment)->names;
    size_t count = known->count;
    for (uint32_t number = 0; number < given->names.count; number++) {
        count += ids_find(known, ids_get(&given->names, number)) == NO_INDEX;
    }
    return count <= LIMIT_GROUPS ||
           FAIL(error, ERROR_OVER_LIMIT, "an experiment has at most %zu groups", LIMIT_GROUPS);
}

bool group_intake_store(const Grouping *given, Change *change, Error *error) {
    bool ok = true;
    for (uint32_t index = 0; ok && index < given->members.count; index++) {
        const Text member = ids_get(&given->members, index);
        const Text name = grouping_find(given, member);
        ok = text_equal(name, grouping_find(experiment_groups(change->state), member)) ||
             experiment_set_group(member, name, change, error);
    }
    return ok;
}
