#include "server/sampler/experiments/first_entries.h"

static bool start_schedule(const ExperimentInput *input, const PriorSummary *prior, Change *change,
                           Error *error) {
    Settings settings = input->settings;
    settings.prior = *prior;
    return schedule_begin(&((SamplerState *)change->state)->schedule, settings, input->has_seed,
                          change, error);
}

static bool publish_arms(const ExperimentInput *input, const double *prior_rows, Change *change,
                         Error *error) {
    SamplerState *const experiment = change->state;
    ScheduleLog *const log = &experiment->schedule.log;
    const size_t prior_columns = log_prior_width(log);
    bool ok = log_reserve_arms(log, input->arms.count, error);
    for (uint32_t arm = 0; ok && arm < input->arms.count; arm++) {
        Entry entry = experiment_input_arm(input, arm);
        entry.prior = prior_rows == NULL ? NULL : prior_rows + arm * prior_columns;
        ok = experiment_publish(experiment, &entry, change, error);
    }
    return ok;
}

bool publish_first_entries(const ExperimentInput *input, Digest digest, Change *change,
                           Error *error) {
    PriorFit fit = {0};
    const bool ok =
        prior_fit(input->arms.count, input->has_history ? &input->history : NULL, input->prior_mean,
                  &fit, error) &&
        start_schedule(input, &fit.summary, change, error) &&
        publish_arms(input, fit.rows, change, error) &&
        experiment_keep_origin(digest, &input->history_tasks, &fit.tasks, change, error);
    prior_fit_free(&fit);
    return ok;
}
