/* Asks the sampler for rounds, and adds them to the plan. The tasks go round in one shuffled order,
 * those with the fewest rounds first, and the sampler picks arms that have not had them.
 *
 * What it asks depends on the rounds so far and on what it is told here. It reads nothing that the
 * plan knows of scores, failures or costs: keep it so. */
#ifndef BLINDPICK_SCHEDULE_DRAW_H
#define BLINDPICK_SCHEDULE_DRAW_H

#include "client/run/schedule/plan.h"
#include "client/run/schedule/terms.h"
#include "common/estimate/steering/shortlist.h"

/* A run's record has these by number: add at the end only. */
typedef enum {
    DRAW_OPEN,
    DRAW_NO_PAIRS, /* every arm that can be drawn has had every task, or its max_pulls */
    DRAW_REFUSED   /* the experiment is stopped, or its own budget is spent */
} DrawEnd;

/* Start with the first five members set and the rest 0. */
typedef struct {
    ClientConnection *connection;
    const char *experiment;
    Plan *plan;
    Terms *terms;
    bool avoids_observed;

    DrawEnd end;
    /* private */
    bool *listed; /* by arm, or NULL for all */
    size_t team;
    bool *is_closed; /* by task: it can take no more of these arms */
    size_t position; /* in the shuffled order */
    uint32_t level;  /* the rounds that this pass's tasks have */
    size_t most_tasks;
    uint64_t carried_through;
} Draw;

/* From now on each task goes to `team` arms, or as many as are left. With `list` NULL
 * all wanted arms take part. */
bool draw_aim(Draw *draw, size_t team, const Shortlist *list, Error *error);

/* Whether any arm that takes part lacks a task. It contacts no daemon. */
bool draw_has_room(const Draw *draw);

/* Whether the arm has been given every task that it may have. */
bool draw_is_through(const Draw *draw, uint32_t arm);

/* Sends out that many tasks, or fewer if `end` comes first. */
bool draw_tasks(Draw *draw, uint64_t count, Error *error);

/* Draws until the plan's usable rounds reach either bound. `spend` may be NaN. */
bool draw_until(Draw *draw, uint64_t rounds, double spend, Error *error);

/* Checks the schedule and gives the recommender what it lacks. It contacts no daemon unless rounds
 * have been drawn since the last call. */
bool draw_carry(Draw *draw, Error *error);

/* Says that the recommender has all of the plan's rounds already. */
void draw_skip_carry(Draw *draw);

void draw_free(Draw *draw);

#endif
