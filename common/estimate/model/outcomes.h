/* From an arm's mean under the normal model, its body, to what is asked about (18, 19): kept within
 * the range, with its tails, and over fixed tasks where the query says so. Results are in the
 * rewards' units, less the centre of the clipped values, which would round differences away. */
#ifndef BLINDPICK_MODEL_OUTCOMES_H
#define BLINDPICK_MODEL_OUTCOMES_H

#include "common/estimate/model/ends.h"
#include "common/estimate/model/groups/focus.h"
#include "common/estimate/model/marginals.h"
#include "common/estimate/model/tails.h"

/* An arm's result is known + open·(its mean reward) + noise·z + level·z′, where all share z′. */
typedef struct {
    double known;
    double open; /* the share of the tasks that the arm has not had */
    double noise;
    double level;
} FixedTasks;

/* An arm's body is offset + slope·μ, cut off at the limits. */
typedef struct {
    double offset;
    double slope;
} BodyLine;

typedef struct {
    const Question *question;
    const Posterior *posterior;
    double *estimates;  /* one an arm: the mean of its result */
    double *deviations; /* likewise, but only roughly: enough to tell which arms have no chance */
    double *means;      /* likewise: that of its μ */
    Focus focus;        /* without `arms`, unless results are on certain groups */
    Ends ends;

    /* private */
    double *variances; /* one an arm: of its μ, roughly */
    double sign;
    double level;      /* the deviation of what all arms share, beyond the normal model */
    double *bodies;    /* one an arm: the mean of its body, within the limits */
    BodyLine *lines;   /* one an arm; on the groups in focus, if any */
    Tails *tails;      /* one an arm */
    FixedTasks *fixed; /* one a position, and then one for all other arms; or NULL */
} Outcomes;

/* The arrays are the question's arena's. */
bool outcomes_find(Outcomes *outcomes, const Question *question, const Posterior *posterior,
                   Error *error);

/* Makes the results those on these groups, and overwrites `estimates`, `deviations` and the arms of
 * `focus`. For a likelihood that has groups. */
void outcomes_focus(Outcomes *outcomes, const uint32_t *groups, size_t group_count);

/* Standard normal numbers, one a draw. All but `level` are the arm's own. */
typedef struct {
    const double *above;
    const double *below;
    const double *slip;
    const double *tasks;
    const double *level;
    const double *truths; /* not normal: what the unchecked tasks' truths add to its mean */
} Luck;

/* Turns `count` draws of the arm's μ into draws of its result. */
void outcomes_draw(const Outcomes *outcomes, uint32_t arm, size_t count, const Luck *luck,
                   double *restrict values);

#endif
