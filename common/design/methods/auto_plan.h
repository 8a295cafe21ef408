/* Where `auto` wants its pulls: what auto_prior or auto_kernel fills in, and auto follows. */
#ifndef BLINDPICK_DESIGN_METHODS_AUTO_PLAN_H
#define BLINDPICK_DESIGN_METHODS_AUTO_PLAN_H

#include "common/base/arena.h"
#include "common/design/policy.h"

/* Where a growing part of the pulls goes, in case what the aim rests on is wrong. */
typedef struct {
    double *shares;
    double first_part;
    double final_part;
    double halfway_pulls; /* by when the part is midway between those */
} Spread;

/* The shares have one for each of `arms`, those that were active, and each sums to 1. They say how
 * much each arm matters; its pulls go as that times its `thrift`. */
typedef struct {
    Arena arena;
    size_t count;
    uint32_t *arms;
    double *aimed; /* where pulls tell most, if the prior or the kernel is right */
    double *thrift;
    Spread spread;
    Opening opening; /* for the first pulls, which are too few for shares to suit */
    bool aims_by_rows;
    double spare_share; /* of the aim, that may still be retired before the plan is made anew */
} AutoPlan;

/* Scales values >= 0 to sum to 1. Where all are 0 they become even. */
void auto_normalise(double *values, size_t count);

#endif
