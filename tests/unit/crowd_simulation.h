/* A crowd of 500 workers on the real scheduler and estimators. A task is right or wrong, with a
 * chance that is mostly linear in the worker's features. One task in ten is abandoned, and voided
 * 20 rounds later. How often a worker asks has a Pareto tail of index 1.2, and nothing to do with
 * skill. */
#ifndef BLINDPICK_TESTS_CROWD_SIMULATION_H
#define BLINDPICK_TESTS_CROWD_SIMULATION_H

#include "tests/unit/lab.h"
#include "tests/unit/tally.h"

typedef enum {
    CROWD_PUSHED,  /* the schedule picks, and the worker is always there */
    CROWD_OFFERED, /* workers ask, and the schedule accepts or declines */
    CROWD_UNRULY,  /* whoever asks gets a task */
    CROWD_MODE_COUNT
} CrowdMode;

typedef struct {
    ScheduleKind schedule;
    Estimator estimator;
    bool has_history; /* in place of a kernel, the platform has past scores on 60 tasks */
    size_t completed; /* tasks with a reward, at which the pick is made */
    size_t runs;      /* each mode sees the same crowds */
} CrowdTrial;

typedef struct {
    Tally regret;
    double offers;
    double declines;
} CrowdResult;

CrowdResult crowd_simulate(const CrowdTrial *trial, CrowdMode mode);

#endif
