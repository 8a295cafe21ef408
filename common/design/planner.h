/* Keeps the plan for the arms as they now are: their pool, their span, and what the method works
 * out.
 *
 * A large plan takes seconds, and one arm matters little to it. So it is made for the arms of a few
 * retirements ago, and the method then drops those one by one. Which ones is fixed by the log, so a
 * new process comes to the same plan as one that saw each of them go. */
#ifndef BLINDPICK_DESIGN_PLANNER_H
#define BLINDPICK_DESIGN_PLANNER_H

#include "common/design/method.h"

/* A plan is made anew after so many, which bounds what a new process has to go through. */
enum {
    RETIREMENTS_PER_PLAN = 32
};

typedef struct {
    uint64_t anchor; /* the revision of the last change of arms before them */
    size_t count;
    uint32_t arms[RETIREMENTS_PER_PLAN]; /* oldest first */
} Retirements;

/* Zeroed at first. After a failure it is still usable. */
typedef struct {
    Pool active;
    const DesignMethod *method;
    const Policy *policy;
    void *plan; /* NULL until planner_prepare, and where every arm is retired */

    /* private */
    bool is_current;
    uint64_t arms_revision;
    size_t arm_count;
    Retirements recent;
    size_t dropped; /* of those, by the plan */
    bool is_afresh; /* one of those could not be spared, so the plan is for the active arms */
    Pool planned;
    double *feature_copy;
    size_t copied_cells;
    RowSpace space; /* of the planned arms' fixed features, which the active ones span too */
} Planner;

static inline bool planner_is_current(const Planner *planner, const ScheduleLog *log) {
    return planner->is_current && planner->arms_revision == log->arms_revision;
}

/* Catches up with the log's arms in all but the plan, so that a run of changes costs one. */
bool planner_follow(Planner *planner, const ScheduleLog *log, Error *error);

/* Brings the plan up to date, after that. */
bool planner_prepare(Planner *planner, const ScheduleLog *log, Error *error);

/* With every active arm in its pool, and no request. */
Situation planner_situation(const Planner *planner, const ScheduleLog *log);

void planner_free(Planner *planner);
size_t planner_memory(const Planner *planner);

#endif
