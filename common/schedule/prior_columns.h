/* The arms as the default schedule and estimator both see them: a row of
 *
 *     1 | prior mean − level | factor loadings | kernel
 *
 * The prior's columns are in units of its typical noise. The kernel's are centred and scaled so
 * that a row's squared length is 1 on average, whatever units they came in. This is xᵢ,
 * equation 9 of docs/model.md. */
#ifndef BLINDPICK_SCHEDULE_PRIOR_COLUMNS_H
#define BLINDPICK_SCHEDULE_PRIOR_COLUMNS_H

#include "common/base/arena.h"
#include "common/schedule/log.h"

enum {
    COLUMN_LEVEL,
    COLUMN_PRIOR_MEAN, /* this and the next only where `has_prior` */
    COLUMN_FIRST_FACTOR
};

/* The two modelling constants that both sides use, in equation 12 of docs/model.md. */

/* How far a requester's means usually stray from the history's, as a share of one task's variance:
 * as far as the average of 20 of its tasks would. A judgement. */
static const double USUAL_SHARE = 0.05;

/* Of what a prior leaves open about each arm, a kernel usually explains this much. A judgement. It
 * is no share of the noise, which is mostly the tasks' difficulty where arms score alike: weak
 * features would then outweigh a good history, as they did on the `oboe` scores. */
static const double KERNEL_EXPLAINS = 0.2;

typedef struct {
    const ScheduleLog *log;
    bool has_prior;
    size_t first_kernel;
    size_t width;
    bool has_constant; /* some kernel column is the same, and not 0, for every arm */
    /* The variance that the kernel usually adds to the prior, in units of the noise. */
    double kernel_share;
    double *centres; /* one a kernel column */
    double *scales;  /* likewise: what it is multiplied by; 0 for a constant one */
} Columns;

/* With a kernel every round, an arm's row is its mean row, and `extra_variances`, unless NULL, adds
 * the variance of each column from round to round. The arrays are the arena's. */
bool columns_start(Columns *columns, const ScheduleLog *log, bool use_prior,
                   const double *extra_variances, Arena *arena, Error *error);

/* Writes `width` values. */
void columns_row(const Columns *columns, uint32_t arm, double *row);

/* A hint that the arm's row is wanted soon, for a caller that skips about among the arms. */
void columns_prefetch(const Columns *columns, uint32_t arm);

/* The arm's value in COLUMN_PRIOR_MEAN. */
double columns_standing(const Columns *columns, uint32_t arm);

/* The square of one of an arm's deviations in the prior, in units of the typical noise. */
double columns_variance(const Columns *columns, uint32_t arm, PriorField field);

/* How far the arm usually strays from the prior, beyond what the factors describe. */
double columns_usual_own_variance(const Columns *columns, uint32_t arm);

#endif
