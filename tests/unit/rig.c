#include "tests/unit/rig.h"

#include "common/base/memory.h"
#include "common/linalg/linalg.h"
#include "tests/unit/plain_algebra.h"

#include <math.h>
#include <stdio.h>

double *rig_doubles(size_t count) {
    Error error;
    double *const values = memory_new(count, sizeof *values, &error);
    rig_require(values != NULL, &error);
    return values;
}

double *rig_gaussians(size_t count, Random *random) {
    double *const values = rig_doubles(count);
    for (size_t index = 0; index < count; index++) {
        values[index] = random_normal(random);
    }
    return values;
}

Rig rig_start(ScheduleKind schedule, const double *kernel, size_t arms, size_t dimension,
              uint64_t seed) {
    linalg_setup();
    Settings settings = settings_default();
    settings.schedule = schedule;
    settings.seed = seed;
    settings.dimension = dimension;
    settings.kernel = dimension == 0   ? KERNEL_NONE
                      : kernel == NULL ? KERNEL_PER_ROUND
                                       : KERNEL_FIXED;
    Error error;
    Rig rig = {log_start(&settings), scheduler_new(&error)};
    rig_require(rig.scheduler != NULL && log_reserve_arms(&rig.log, arms, &error), &error);
    for (size_t arm = 0; arm < arms; arm++) {
        rig_add_arm(&rig, kernel == NULL ? NULL : kernel + arm * dimension, NULL);
    }
    return rig;
}

void rig_free(Rig *rig) {
    scheduler_free(rig->scheduler);
    log_free(&rig->log);
}

void rig_append(Rig *rig, Entry entry) {
    Error error;
    rig_require(log_append(&rig->log, &entry, &error), &error);
}

void rig_add_arm(Rig *rig, const double *row, const double *prior) {
    char id[24];
    snprintf(id, sizeof id, "%zu", rig->log.arm_count);
    rig_append(rig, (Entry){.kind = ENTRY_ARM, .id = text_of(id), .kernel = row, .prior = prior});
}

void rig_publish(Rig *rig, const RoundRequest *request, const Choice *choice) {
    Entry entry = {.kind = ENTRY_ROUND, .arm = choice->arm, .dual = choice->dual};
    if (request->kernel != NULL) {
        entry.kernel = request->kernel + choice->arm * rig->log.settings.dimension;
    }
    rig_append(rig, entry);
    Error error;
    rig_require(request->kernel == NULL || log_observe_kernel(&rig->log, request->kernel, &error),
                &error);
}

uint32_t rig_ask(Rig *rig, RoundRequest request) {
    Error error;
    Choice choice;
    rig_require(scheduler_choose(rig->scheduler, &rig->log, &request, &choice, &error), &error);
    if (choice.declined) {
        return NO_INDEX;
    }
    rig_publish(rig, &request, &choice);
    return choice.arm;
}

void rig_run(Rig *rig, size_t rounds) {
    for (size_t round = 0; round < rounds; round++) {
        rig_ask(rig, (RoundRequest){0});
    }
}

DesignReport rig_design(Rig *rig) {
    Error error;
    DesignReport report;
    rig_require(scheduler_design(rig->scheduler, &rig->log, &report, &error), &error);
    return report;
}

double rig_variance_of_pulls(const Rig *rig) {
    const ScheduleLog *const log = &rig->log;
    double *const shares = rig_doubles(log->arm_count);
    for (size_t arm = 0; arm < log->arm_count; arm++) {
        shares[arm] = log->arms[arm].pulls / (double)log->round_count;
    }
    const double variance =
        plain_max_variance(log->kernel, shares, log->arm_count, log->settings.dimension);
    free(shares);
    return variance;
}

double rig_regret(const Rig *rig, Evidence *evidence, Estimator estimator, const double *means) {
    double best = -INFINITY;
    double average = 0;
    for (size_t arm = 0; arm < rig->log.arm_count; arm++) {
        if (!rig->log.arms[arm].retired) {
            best = fmax(best, means[arm]);
            average += means[arm] / (double)rig->log.active_count;
        }
    }
    Error error;
    Recommendation answer;
    const Query query = {.estimator = estimator, .top = 1, .select = 1, .tolerance = NAN};
    rig_require(recommend(&rig->log, evidence, &query, &answer, &error), &error);
    const double picked = answer.selected_count == 0 ? average : means[answer.selected[0]];
    recommendation_free(&answer);
    return (best - picked) / (best - average);
}
