/* An experiment in one process: the sampler's log and scheduler, and the recommender's evidence. */
#ifndef BLINDPICK_REPLAY_SIMULATION_H
#define BLINDPICK_REPLAY_SIMULATION_H

#include "common/design/scheduler.h"
#include "common/estimate/recommend.h"

typedef struct {
    ScheduleLog log;
    Scheduler *scheduler;
    Evidence *evidence;
    size_t arms_per_task;
    uint32_t *taken; /* the arms that have the current task */
} Simulation;

/* Release it with simulation_free, also after a failure. */
bool simulation_start(Simulation *simulation, const Settings *settings, size_t arms_per_task,
                      Error *error);
void simulation_free(Simulation *simulation);

/* The rows are as in an Entry. */
bool simulation_add_arm(Simulation *simulation, const double *kernel, const double *prior,
                        Error *error);

/* Publishes the next round. Each `arms_per_task` rounds in a row share a task. */
bool simulation_assign(Simulation *simulation, uint32_t *arm, Error *error);

/* Gives the last round its reward. */
bool simulation_reward(Simulation *simulation, double reward, Error *error);

#endif
