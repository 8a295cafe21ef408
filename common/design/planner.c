#include "common/design/planner.h"

#include "common/design/methods/auto.h"

#include <stdlib.h>

/* The arms x features² from which a plan is kept: about where it takes tens of milliseconds. */
static const double LARGE_PLAN_WORK = 5e7;
/* Rows whose leverages add up to less than 1 cannot be all that there is of a direction. */
static const double MOST_DROPPED_LEVERAGE = 0.9;

static bool has_fixed_features(const ScheduleLog *log) {
    return log->settings.kernel != KERNEL_PER_ROUND && log_feature_width(log) > 0;
}

static const DesignMethod *method_for(const ScheduleLog *log) {
    const ScheduleKind schedule = log->settings.schedule;
    if (schedule == SCHEDULE_RANDOM || schedule == SCHEDULE_JOHN) {
        return &DRAWN_METHOD;
    }
    if (log->settings.kernel == KERNEL_PER_ROUND) {
        return schedule == SCHEDULE_ROUND_ROBIN ? &WEIGHTED_METHOD : &PER_ROUND_METHOD;
    }
    return schedule == SCHEDULE_OPTIMAL && has_fixed_features(log) ? &OPTIMAL_METHOD
                                                                   : &WEIGHTED_METHOD;
}

static const Policy *policy_for(const ScheduleLog *log) {
    if (log->settings.schedule == SCHEDULE_AUTO && log->settings.kernel != KERNEL_PER_ROUND) {
        return &AUTO_POLICY;
    }
    const bool spans = log->settings.schedule == SCHEDULE_SPANNER && has_fixed_features(log);
    return spans ? &SPANNER_POLICY : &EVEN_POLICY;
}

/* By the arms ever added, so that no retirement changes the answer. */
static bool drops_arms(const ScheduleLog *log) {
    const double width = (double)log_feature_width(log);
    const bool can_drop = method_for(log) == &OPTIMAL_METHOD || policy_for(log)->spare != NULL;
    return can_drop && has_fixed_features(log) && log->active_count > 0 &&
           (double)log->arm_count * width * width >= LARGE_PLAN_WORK;
}

static uint64_t last_change_of_arms(const ScheduleLog *log, uint64_t revision) {
    while (!ENTRY_TYPES[log->entries[revision - 1].kind].changes_arms) {
        revision--;
    }
    return revision;
}

/* The retirements since any other change of arms, less as many whole plans' worth as they hold. */
static Retirements recent_retirements(const ScheduleLog *log) {
    Retirements recent = {.anchor = log->arms_revision};
    if (!drops_arms(log)) {
        return recent;
    }
    for (uint64_t revision = recent.anchor; log->entries[revision - 1].kind == ENTRY_RETIRE;
         revision = last_change_of_arms(log, revision - 1)) {
        recent.count = (recent.count + 1) % RETIREMENTS_PER_PLAN;
    }
    for (size_t index = recent.count; index > 0; index--) {
        recent.arms[index - 1] = log->entries[recent.anchor - 1].subject;
        recent.anchor = last_change_of_arms(log, recent.anchor - 1);
    }
    return recent;
}

static void forget_plan(Planner *planner) {
    if (planner->plan != NULL) {
        planner->method->free(planner->plan);
    }
    planner->plan = NULL;
    planner->dropped = 0;
    pool_free(&planner->planned);
    free(planner->feature_copy);
    planner->feature_copy = NULL;
    row_space_free(&planner->space);
}

void planner_free(Planner *planner) {
    forget_plan(planner);
    pool_free(&planner->active);
    *planner = (Planner){0};
}

size_t planner_memory(const Planner *planner) {
    return planner->copied_cells * sizeof(double) + row_space_memory(&planner->space) +
           pool_memory(&planner->active, planner->arm_count) +
           pool_memory(&planner->planned, planner->arm_count) +
           (planner->plan == NULL ? 0 : planner->method->memory(planner->plan));
}

Situation planner_situation(const Planner *planner, const ScheduleLog *log) {
    const double *const data = planner->feature_copy == NULL ? log->kernel : planner->feature_copy;
    return (Situation){
        .log = log,
        .active = &planner->active,
        .features = {data, log_feature_width(log), log->arm_count, NULL},
        .space = has_fixed_features(log) ? &planner->space : NULL,
        .pool = &planner->active,
        .favoured = NO_INDEX,
    };
}

static size_t due_to_drop(const Planner *planner) {
    return planner->is_afresh ? 0 : planner->recent.count;
}

static bool start_over(Planner *planner, const ScheduleLog *log, bool is_afresh, Error *error) {
    forget_plan(planner);
    planner->is_afresh = is_afresh;
    if (!pool_build_before(&planner->planned, log, planner->recent.arms, due_to_drop(planner),
                           error)) {
        return false;
    }
    if (!has_fixed_features(log)) {
        return true;
    }
    Rows all;
    if (!rows_of_features(log, &all, &planner->feature_copy, error)) {
        return false;
    }
    planner->copied_cells = planner->feature_copy == NULL ? 0 : all.count * all.width;
    const Rows rows = pool_rows(&planner->planned, &all);
    return row_space_find(&rows, &planner->space, error);
}

static bool keep_span(Planner *planner, const ScheduleLog *log, Error *error) {
    Rows gone = planner_situation(planner, log).features;
    gone.count = due_to_drop(planner);
    gone.index = planner->recent.arms;
    double leverages[RETIREMENTS_PER_PLAN];
    if (gone.count > 0 && !rows_measure(&gone, planner->space.map, planner->space.rank,
                                        MEASURE_SQUARED_LENGTH, leverages, error)) {
        return false;
    }
    double sum = 0;
    for (size_t index = 0; index < gone.count; index++) {
        sum += leverages[index];
    }
    return sum <= MOST_DROPPED_LEVERAGE || start_over(planner, log, true, error);
}

bool planner_follow(Planner *planner, const ScheduleLog *log, Error *error) {
    if (planner_is_current(planner, log)) {
        return true;
    }
    if (log->settings.schedule == SCHEDULE_SPANNER && log->settings.kernel == KERNEL_PER_ROUND) {
        return FAIL(error, ERROR_UNSUPPORTED,
                    "schedule 'spanner' needs a fixed kernel; with a kernel every round use "
                    "'auto', 'optimal', 'john', 'random' or 'round_robin'");
    }
    const Retirements recent = recent_retirements(log);
    const bool goes_on = planner->is_current && recent.anchor == planner->recent.anchor;
    planner->recent = recent;
    planner->arms_revision = log->arms_revision;
    planner->arm_count = log->arm_count;
    planner->method = method_for(log);
    planner->policy = policy_for(log);
    planner->is_current =
        pool_build(&planner->active, log, NULL, 1, error) &&
        ((goes_on && !planner->is_afresh) || start_over(planner, log, goes_on, error)) &&
        keep_span(planner, log, error);
    return planner->is_current;
}

/* Stops at the first arm that the plan cannot spare. */
static bool plan_and_drop(Planner *planner, const ScheduleLog *log, Error *error) {
    Situation situation = planner_situation(planner, log);
    situation.active = situation.pool = &planner->planned;
    situation.may_drop = drops_arms(log) && !planner->is_afresh;
    if (planner->plan == NULL) {
        planner->plan = planner->method->plan(&situation, planner->policy, error);
    }
    bool ok = planner->plan != NULL;
    for (bool is_spared = true; ok && is_spared && planner->dropped < due_to_drop(planner);) {
        ok = planner->method->drop(planner->plan, &situation,
                                   planner->recent.arms[planner->dropped], &is_spared, error);
        planner->dropped += is_spared;
    }
    return ok;
}

bool planner_prepare(Planner *planner, const ScheduleLog *log, Error *error) {
    if (log->active_count == 0 ||
        (planner->plan != NULL && planner->dropped == due_to_drop(planner))) {
        return true;
    }
    planner->is_current =
        plan_and_drop(planner, log, error) &&
        (planner->dropped == due_to_drop(planner) ||
         (start_over(planner, log, true, error) && plan_and_drop(planner, log, error)));
    return planner->is_current;
}
