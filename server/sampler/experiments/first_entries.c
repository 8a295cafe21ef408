#include "server/sampler/experiments/first_entries.h"

static bool start_schedule(const ExperimentInput *input, const PriorSummary *prior, Change *change,
                           Error *error) {
    Settings settings = input->settings;
    settings.prior = *prior;
    return schedule_begin(&((SamplerState *)change->state)->schedule, settings, input->has_seed,
                          change, error);
}

static bool log_arms(const ExperimentInput *input, const double *prior_rows, ScheduleLog *log,
                     Error *error) {
    const size_t prior_columns = log_prior_width(log);
    bool ok = log_reserve_arms(log, input->arms.count, error);
    for (uint32_t arm = 0; ok && arm < input->arms.count; arm++) {
        Entry entry = experiment_input_arm(input, arm);
        entry.prior = prior_rows == NULL ? NULL : prior_rows + arm * prior_columns;
        ok = check_publishable(log, &entry, error) && log_append(log, &entry, error);
    }
    return ok;
}

bool first_entries_log(const ExperimentInput *input, Digest digest, Change *change, Error *error) {
    ScheduleLog *const log = &((SamplerState *)change->state)->schedule.log;
    PriorFit fit = {0};
    const bool ok =
        prior_fit(input->arms.count, input->has_history ? &input->history : NULL, input->prior_mean,
                  &fit, error) &&
        start_schedule(input, &fit.summary, change, error) &&
        log_arms(input, fit.rows, log, error) &&
        experiment_keep_origin(digest, &input->history_tasks, &fit.tasks, change, error);
    prior_fit_free(&fit);
    return ok;
}

void first_entries_record(Change *change) {
    const StoredSchedule *const schedule = &((const SamplerState *)change->state)->schedule;
    /* Growing step by step would move the buffer, and break up its huge pages. */
    buffer_reserve(change->records, log_memory(&schedule->log));
    for (uint64_t revision = 1; revision <= schedule->log.revision; revision++) {
        const Entry entry = log_entry(&schedule->log, revision);
        stored_schedule_record(schedule, &entry, change);
    }
}
