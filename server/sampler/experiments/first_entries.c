#include "server/sampler/experiments/first_entries.h"

#include "common/base/limits.h"
#include "common/base/random.h"

#include <inttypes.h>
#include <stdio.h>

static bool start_schedule(const ExperimentInput *input, const PriorSummary *prior, Change *change,
                           Error *error) {
    uint64_t entropy[3];
    if (!random_entropy(entropy, sizeof entropy, error)) {
        return false;
    }
    char id[SCHEDULE_ID_BYTES + 1];
    snprintf(id, sizeof id, "%016" PRIx64 "%016" PRIx64, entropy[0], entropy[1]);
    Settings settings = input->settings;
    settings.prior = *prior;
    settings.seed = input->has_seed ? settings.seed : entropy[2] % LIMIT_SAFE_INTEGER;
    SamplerState *const experiment = change->state;
    stored_schedule_start(&experiment->schedule, id, &settings, change);
    return true;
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
