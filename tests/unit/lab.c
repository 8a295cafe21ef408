#include "tests/unit/lab.h"

#include "common/base/memory.h"
#include "common/linalg/linalg.h"
#include "tests/unit/plain_algebra.h"

#include <math.h>
#include <stdio.h>

double *lab_doubles(size_t count) {
    Error error;
    double *const values = memory_new(count, sizeof *values, &error);
    lab_require(values != NULL, &error);
    return values;
}

double *lab_gaussians(size_t count, Random *random) {
    double *const values = lab_doubles(count);
    for (size_t index = 0; index < count; index++) {
        values[index] = random_normal(random);
    }
    return values;
}

Lab lab_start(ScheduleKind schedule, const double *kernel, size_t arms, size_t dimension,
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
    Lab lab = {log_start(&settings), scheduler_new(&error)};
    lab_require(lab.scheduler != NULL && log_reserve_arms(&lab.log, arms, &error), &error);
    for (size_t arm = 0; arm < arms; arm++) {
        lab_add_arm(&lab, kernel == NULL ? NULL : kernel + arm * dimension, NULL);
    }
    return lab;
}

void lab_free(Lab *lab) {
    scheduler_free(lab->scheduler);
    log_free(&lab->log);
}

void lab_append(Lab *lab, Entry entry) {
    Error error;
    lab_require(log_append(&lab->log, &entry, &error), &error);
}

void lab_add_arm(Lab *lab, const double *row, const double *prior) {
    char id[24];
    snprintf(id, sizeof id, "%zu", lab->log.arm_count);
    lab_append(lab, (Entry){.kind = ENTRY_ARM, .id = text_of(id), .kernel = row, .prior = prior});
}

void lab_publish(Lab *lab, const RoundRequest *request, const Choice *choice) {
    Entry entry = {.kind = ENTRY_ROUND, .arm = choice->arm, .dual = choice->dual};
    if (request->kernel != NULL) {
        entry.kernel = request->kernel + choice->arm * lab->log.settings.dimension;
    }
    lab_append(lab, entry);
    Error error;
    lab_require(request->kernel == NULL || log_observe_kernel(&lab->log, request->kernel, &error),
                &error);
}

uint32_t lab_ask(Lab *lab, RoundRequest request) {
    Error error;
    Choice choice;
    lab_require(scheduler_choose(lab->scheduler, &lab->log, &request, &choice, &error), &error);
    if (choice.declined) {
        return NO_INDEX;
    }
    lab_publish(lab, &request, &choice);
    return choice.arm;
}

void lab_run(Lab *lab, size_t rounds) {
    for (size_t round = 0; round < rounds; round++) {
        lab_ask(lab, (RoundRequest){0});
    }
}

DesignReport lab_design(Lab *lab) {
    Error error;
    DesignReport report;
    lab_require(scheduler_design(lab->scheduler, &lab->log, &report, &error), &error);
    return report;
}

double lab_variance_of_pulls(const Lab *lab) {
    const ScheduleLog *const log = &lab->log;
    double *const shares = lab_doubles(log->arm_count);
    for (size_t arm = 0; arm < log->arm_count; arm++) {
        shares[arm] = log->arms[arm].pulls / (double)log->round_count;
    }
    const double variance =
        plain_max_variance(log->kernel, shares, log->arm_count, log->settings.dimension);
    free(shares);
    return variance;
}

double lab_regret(const Lab *lab, Evidence *evidence, Estimator estimator, const double *means) {
    double best = -INFINITY;
    double average = 0;
    for (size_t arm = 0; arm < lab->log.arm_count; arm++) {
        if (!lab->log.arms[arm].retired) {
            best = fmax(best, means[arm]);
            average += means[arm] / (double)lab->log.active_count;
        }
    }
    Error error;
    Recommendation answer;
    const Query query = {.estimator = estimator, .top = 1, .select = 1, .tolerance = NAN};
    lab_require(recommend(&lab->log, evidence, &query, &answer, &error), &error);
    const double picked = answer.selected_count == 0 ? average : means[answer.selected[0]];
    recommendation_free(&answer);
    return (best - picked) / (best - average);
}
