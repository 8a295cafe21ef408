#include "common/trials/simulation.h"

#include "common/base/array.h"
#include "common/base/memory.h"
#include "common/schedule/budget.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum {
    NUMBER_BYTES = 24
};

static bool set_team(Simulation *simulation, size_t arms_per_task, Error *error) {
    simulation->arms_per_task = arms_per_task;
    return ARRAY_RESERVE(simulation->taken, simulation->taken_capacity, arms_per_task, error);
}

bool simulation_start(Simulation *simulation, const Settings *settings, size_t arms_per_task,
                      Error *error) {
    *simulation = (Simulation){.log = log_start(settings),
                               .scheduler = scheduler_new(error),
                               .evidence = evidence_new(error),
                               .loop = {.team = arms_per_task}};
    return simulation->scheduler != NULL && simulation->evidence != NULL &&
           set_team(simulation, arms_per_task, error);
}

void simulation_free(Simulation *simulation) {
    log_free(&simulation->log);
    scheduler_free(simulation->scheduler);
    evidence_free(simulation->evidence);
    trial_loop_free(&simulation->loop);
    free(simulation->taken);
    free(simulation->available);
}

bool simulation_add_arm(Simulation *simulation, const double *kernel, const double *prior,
                        Error *error) {
    char id[NUMBER_BYTES];
    snprintf(id, sizeof id, "%zu", simulation->log.arm_count);
    Entry entry = {.kind = ENTRY_ARM,
                   .id = text_of(id),
                   .kernel = kernel,
                   .prior = prior,
                   .max_pulls = (uint32_t)simulation->log.settings.max_pulls};
    if (simulation->prices != NULL) {
        entry.price = simulation->prices[simulation->log.arm_count];
    }
    return log_append(&simulation->log, &entry, error);
}

/* Makes every arm available, or none. */
static bool reset_available(Simulation *simulation, bool is_available, Error *error) {
    const size_t arms = simulation->log.arm_count;
    free(simulation->available);
    simulation->available = memory_new(arms, sizeof(bool), error);
    for (size_t arm = 0; simulation->available != NULL && arm < arms; arm++) {
        simulation->available[arm] = is_available;
    }
    simulation->available_count = is_available ? arms : 0;
    return simulation->available != NULL;
}

bool simulation_fix_tasks(Simulation *simulation, uint64_t count, Error *error) {
    simulation->fixed_tasks = count;
    return reset_available(simulation, true, error);
}

static bool choose(Simulation *simulation, Choice *choice, Error *error) {
    const bool has_list = simulation->available_count < simulation->log.arm_count;
    const RoundRequest request = {.available = has_list ? simulation->available : NULL,
                                  .taken = simulation->taken,
                                  .taken_count = simulation->taken_count,
                                  .arms_per_task = simulation->arms_per_task};
    return scheduler_choose(simulation->scheduler, &simulation->log, &request, choice, error);
}

static bool publish(Simulation *simulation, const Choice *choice, Error *error) {
    if (simulation->fixed_tasks > 0) {
        simulation->task = simulation->log.arms[choice->arm].pulls;
        if (simulation->task + 1 == simulation->fixed_tasks) {
            simulation->available[choice->arm] = false;
            simulation->available_count--;
        }
    } else if (simulation->taken_count == 0) {
        simulation->task = simulation->tasks_begun++;
    }
    simulation->taken[simulation->taken_count] = choice->arm;
    simulation->taken_count = (simulation->taken_count + 1) % simulation->arms_per_task;
    Entry entry = {.kind = ENTRY_ROUND, .arm = choice->arm, .dual = choice->dual};
    char task[NUMBER_BYTES];
    if (simulation->arms_per_task > 1 || simulation->fixed_tasks > 0 ||
        simulation->loop.shortlists > 0) {
        snprintf(task, sizeof task, "%" PRIu64, simulation->task);
        entry.id = text_of(task);
    }
    return log_append(&simulation->log, &entry, error);
}

bool simulation_assign(Simulation *simulation, uint32_t *arm, Error *error) {
    Choice choice;
    if (!choose(simulation, &choice, error)) {
        return false;
    }
    *arm = choice.arm;
    return publish(simulation, &choice, error);
}

bool simulation_reward(Simulation *simulation, double reward, Error *error) {
    return evidence_set(simulation->evidence, &simulation->log,
                        (uint32_t)simulation->log.round_count, reward, error);
}

static TrialTally tally(void *driver) {
    const ScheduleLog *const log = &((const Simulation *)driver)->log;
    return (TrialTally){log->round_count, log->spent, log->round_count};
}

static bool plan(void *driver, const Remaining *remaining, Shortlist *shortlist, Error *error) {
    Simulation *const simulation = driver;
    return shortlist_plan(&simulation->log, simulation->evidence, &simulation->requester->query,
                          remaining, shortlist, error);
}

static bool list_arms(Simulation *simulation, const Shortlist *list, Error *error) {
    if (!reset_available(simulation, list == NULL, error)) {
        return false;
    }
    for (size_t place = 0; list != NULL && place < list->arm_count; place++) {
        simulation->available[list->arms[place]] = true;
        simulation->available_count++;
    }
    return true;
}

static size_t count_takers(const Simulation *simulation, size_t most) {
    size_t count = 0;
    for (uint32_t arm = 0; arm < simulation->log.arm_count && count < most; arm++) {
        count += (simulation->available == NULL || simulation->available[arm]) &&
                 budget_pulls_left(&simulation->log, arm) > 0;
    }
    return count;
}

/* The arms are chosen as the rounds are scored, since no score bears on that. */
static bool draw(void *driver, const TrialStage *stage, bool *has_drawn, Error *error) {
    Simulation *const simulation = driver;
    const uint64_t task_count = simulation->requester->query.task_count;
    uint64_t tasks = stage->tasks;
    if (simulation->loop.shortlists > 0) {
        if (task_count > 0 && tasks > task_count - simulation->tasks_begun) {
            tasks = task_count - simulation->tasks_begun;
        }
        if (!list_arms(simulation, stage->list, error)) {
            return false;
        }
    }
    const size_t team = count_takers(simulation, stage->team);
    simulation->rounds_due = tasks * team;
    *has_drawn = simulation->rounds_due > 0;
    return !*has_drawn || set_team(simulation, team, error);
}

static bool score(void *driver, uint64_t results, bool waits, Scoring *scoring, Error *error) {
    (void)waits;
    Simulation *const simulation = driver;
    const SimulatedRequester *const requester = simulation->requester;
    const ScheduleLog *const log = &simulation->log;
    *scoring = SCORING_HALTED;
    for (; simulation->rounds_due > 0 && log->round_count < results; simulation->rounds_due--) {
        const bool starts_task = simulation->taken_count == 0;
        Choice choice;
        if (!choose(simulation, &choice, error)) {
            return log->settings.capped && error->kind == ERROR_NO_ARM_AVAILABLE;
        }
        const double price = log->prices == NULL ? 0 : log->prices[choice.arm];
        if (!trial_limits_allow(&simulation->loop.limits, (double)log->round_count + 1,
                                log->spent + price)) {
            return true;
        }
        if (!publish(simulation, &choice, error) ||
            !simulation_reward(
                simulation, requester->score(requester->context, choice.arm, starts_task), error)) {
            return false;
        }
    }
    *scoring = log->round_count < results ? SCORING_NEEDS_ROUNDS : SCORING_PAUSED;
    return true;
}

static bool ask(void *driver, Verdict *verdict, Error *error) {
    Simulation *const simulation = driver;
    const SimulatedRequester *const requester = simulation->requester;
    Recommendation answer;
    const bool ok =
        recommend(&simulation->log, simulation->evidence, &requester->query, &answer, error);
    if (ok) {
        requester->look(requester->context, &answer);
    }
    *verdict = answer.verdict;
    recommendation_free(&answer);
    return ok;
}

bool simulation_play(Simulation *simulation, const SimulatedRequester *requester,
                     TrialLimits limits, bool *is_sure, Error *error) {
    static const TrialSteps STEPS = {tally, plan, draw, score, .ask = ask};
    TrialLoop *const loop = &simulation->loop;
    simulation->requester = requester;
    loop->steps = &STEPS;
    loop->driver = simulation;
    loop->limits = limits;
    loop->prices = simulation->log.prices;
    loop->has_question = requester->look != NULL;
    loop->shortlists = requester->shortlists;
    return trial_loop_run(loop, is_sure, error);
}
