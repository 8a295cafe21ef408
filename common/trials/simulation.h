/* An experiment in one process: the sampler's log and scheduler, the recommender's evidence, and
 * the trial loop that drives them. */
#ifndef BLINDPICK_TRIALS_SIMULATION_H
#define BLINDPICK_TRIALS_SIMULATION_H

#include "common/design/scheduler.h"
#include "common/trials/trial_loop.h"

typedef struct {
    void *context;
    Query query;
    uint64_t shortlists; /* as in TrialLoop */
    /* The score of the last round, which may be REWARD_FAILED. */
    double (*score)(void *context, uint32_t arm, bool starts_task);
    /* Is shown each answer that the loop asks for. With NULL it asks for none. */
    void (*look)(void *context, const Recommendation *answer);
} SimulatedRequester;

typedef struct {
    ScheduleLog log;
    Scheduler *scheduler;
    Evidence *evidence;
    /* Where the settings say `priced`, set this before adding arms: one an arm, borrowed. */
    const double *prices;
    TrialLoop loop;
    uint64_t task; /* the number of the last round's, from 0 */

    /* private */
    const SimulatedRequester *requester;
    size_t arms_per_task;
    uint64_t fixed_tasks; /* see simulation_fix_tasks */
    uint64_t tasks_begun;
    uint64_t rounds_due;
    uint32_t *taken; /* the arms that have the current task */
    size_t taken_count;
    size_t taken_capacity;
    bool *available; /* one an arm, or NULL for all */
    size_t available_count;
} Simulation;

/* Unless it is steered, each `arms_per_task` rounds in a row share a task; `loop.team` may change
 * that before simulation_play. Release it with simulation_free, also after a failure. */
bool simulation_start(Simulation *simulation, const Settings *settings, size_t arms_per_task,
                      Error *error);
void simulation_free(Simulation *simulation);

/* The rows are as in an Entry. Add every arm before the calls below. */
bool simulation_add_arm(Simulation *simulation, const double *kernel, const double *prior,
                        Error *error);

/* In place of teams: each arm's j-th round is task j, until it has had all `count` of them. */
bool simulation_fix_tasks(Simulation *simulation, uint64_t count, Error *error);

/* As trial_loop_run. */
bool simulation_play(Simulation *simulation, const SimulatedRequester *requester,
                     TrialLimits limits, bool *is_sure, Error *error);

/* One round by hand, for what measures a schedule alone: its arm, and then its reward. */
bool simulation_assign(Simulation *simulation, uint32_t *arm, Error *error);
bool simulation_reward(Simulation *simulation, double reward, Error *error);

#endif
