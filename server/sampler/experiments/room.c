#include "server/sampler/experiments/room.h"

#include "common/schedule/budget.h"

#include <inttypes.h>

bool room_for_rounds(const ScheduleLog *log, size_t wanted, size_t arms_per_task, Error *error) {
    const uint64_t budget = log->budget.max_rounds;
    if (log->stopped) {
        return FAIL(error, ERROR_STOPPED, "the experiment has been stopped");
    }
    if (!budget_fits(log, wanted, 0)) {
        return FAIL(error, ERROR_BUDGET_SPENT,
                    "max_rounds is %" PRIu64 ", which leaves %" PRIu64 ", and this needs %zu",
                    budget, budget - (log->round_count - log->voided_count), wanted);
    }
    return arms_per_task <= log->arm_count ||
           FAIL(error, ERROR_INVALID, "'arms_per_task' is %zu, but there are %zu arms",
                arms_per_task, log->arm_count);
}

static uint32_t rounds_left_for(const ScheduleLog *log, const RoundRequest *request, uint32_t arm) {
    const uint32_t own = budget_pulls_left(log, arm);
    const uint32_t counted = request->pull_limits == NULL
                                 ? ANY_ROUNDS
                                 : request->pull_limits[arm] - log->arms[arm].pulls;
    return own < counted ? own : counted;
}

bool room_under_limits(const ScheduleLog *log, const RoundRequest *request, size_t wanted,
                       Error *error) {
    if (request->is_offer || (!log->settings.capped && request->pull_limits == NULL)) {
        return true;
    }
    size_t arms = 0;
    uint64_t room = 0;
    for (uint32_t arm = 0; arm < log->arm_count && room < wanted; arm++) {
        if (!log->arms[arm].retired && (request->available == NULL || request->available[arm])) {
            room += rounds_left_for(log, request, arm);
            arms++;
        }
    }
    const char *const limits = request->pull_limits == NULL ? "max_pulls leaves"
                               : log->settings.capped
                                   ? "max_pulls and the counts in 'available' leave"
                                   : "the counts in 'available' leave";
    /* With no arm at all, the scheduler knows why. */
    return arms == 0 || room >= wanted ||
           FAIL(error, ERROR_NO_ARM_AVAILABLE, "%s room for %" PRIu64 ", and this needs %zu",
                limits, room, wanted);
}

void room_say_what_fits(const RequestProgress *progress, Error *error) {
    if (progress->wanted == 1) {
        return;
    }
    error_append(error, "; %zu of these %zu rounds would fit", progress->published,
                 progress->wanted);
    if (progress->tasks_done != progress->published) {
        error_append(error, ", or %zu whole task%s", progress->tasks_done,
                     progress->tasks_done == 1 ? "" : "s");
    }
}

bool room_for_price(const ScheduleLog *log, uint32_t arm, const RequestProgress *progress,
                    Error *error) {
    if (!log->settings.priced || budget_fits(log, 1, log->prices[arm])) {
        return true;
    }
    error_set(error, ERROR_BUDGET_SPENT, "max_spend is %.12g, which leaves %.12g",
              log->budget.max_spend, progress->money_left);
    room_say_what_fits(progress, error);
    error_append(error, "; the next would go to arm '%s', at %.12g",
                 ids_get(&log->arm_ids, arm).data, log->prices[arm]);
    return false;
}
