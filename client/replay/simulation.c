#include "client/replay/simulation.h"

#include "common/base/memory.h"

#include <stdio.h>

enum {
    NUMBER_BYTES = 24
};

bool simulation_start(Simulation *simulation, const Settings *settings, size_t arms_per_task,
                      Error *error) {
    *simulation = (Simulation){
        .log = log_start(settings),
        .scheduler = scheduler_new(error),
        .evidence = evidence_new(error),
        .arms_per_task = arms_per_task,
        .taken = memory_new(arms_per_task, sizeof(uint32_t), error),
    };
    return simulation->scheduler != NULL && simulation->evidence != NULL &&
           simulation->taken != NULL;
}

void simulation_free(Simulation *simulation) {
    log_free(&simulation->log);
    scheduler_free(simulation->scheduler);
    evidence_free(simulation->evidence);
    free(simulation->taken);
}

bool simulation_add_arm(Simulation *simulation, const double *kernel, const double *prior,
                        Error *error) {
    char id[NUMBER_BYTES];
    snprintf(id, sizeof id, "%zu", simulation->log.arm_count);
    const Entry entry = {.kind = ENTRY_ARM, .id = text_of(id), .kernel = kernel, .prior = prior};
    return log_append(&simulation->log, &entry, error);
}

bool simulation_assign(Simulation *simulation, uint32_t *arm, Error *error) {
    ScheduleLog *const log = &simulation->log;
    const RoundRequest request = {.taken = simulation->taken,
                                  .taken_count = log->round_count % simulation->arms_per_task,
                                  .arms_per_task = simulation->arms_per_task};
    Choice choice;
    if (!scheduler_choose(simulation->scheduler, log, &request, &choice, error)) {
        return false;
    }
    Entry entry = {.kind = ENTRY_ROUND, .arm = choice.arm, .dual = choice.dual};
    char task[NUMBER_BYTES];
    if (simulation->arms_per_task > 1) {
        snprintf(task, sizeof task, "%zu", log->round_count / simulation->arms_per_task);
        entry.id = text_of(task);
    }
    simulation->taken[request.taken_count] = choice.arm;
    *arm = choice.arm;
    return log_append(log, &entry, error);
}

bool simulation_reward(Simulation *simulation, double reward, Error *error) {
    return evidence_set(simulation->evidence, &simulation->log,
                        (uint32_t)simulation->log.round_count, reward, error);
}
