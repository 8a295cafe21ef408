/* The rewards as the normal model takes them (13): one noisy value for each arm that has any, in
 * the units of the Cores. Variances are in units of `usual_noise`. */
#ifndef BLINDPICK_MODEL_OBSERVATIONS_H
#define BLINDPICK_MODEL_OBSERVATIONS_H

#include "common/estimate/model/blocks.h"

typedef struct {
    Columns columns;
    Teams teams;
    Cores cores;
    TaskEffects effects; /* unset, like `blocks`, where no task is shared */
    Blocks blocks;

    double usual_noise; /* t̄, the variance of a usual core */
    double usual_count; /* n̄, the mean over the rewards of how many their arm has */
    double *noises;     /* one a position, as are the next two: tᵢ, not in units of t̄ */
    double *values;     /* z */
    double *precisions; /* 1 / Sᵢᵢ */
    /* `width` each: the mean of the rows pulled. NULL with a fixed kernel and no prior, where they
     * are read too seldom to be worth a copy of the kernel. */
    double *rows;

    /* With a prior, one an arm of the log: its own part has the variance a·scale + floor. */
    double *own_scales;
    double *own_floors;
    double usual_own_scale; /* their geometric mean */
    double usual_standing;  /* the mean over the rewards of their arms' prior means */

    /* (width + 1)²: the scatter of rows and values about their arm's means. Its last cell is W. */
    double *within;
    double within_freedom;   /* f */
    double untried_variance; /* what an arm without rewards has beyond the model's; not in units of
                                t̄ */
} Observations;

/* The arrays are the question's arena's. `observations` must not be moved afterwards. */
bool observations_gather(Observations *observations, const Question *question, Error *error);

/* Writes an observed arm's row and then its value: width + 1 in all. */
void observations_copy(const Observations *observations, size_t position, double *row);

/* For observations that keep their rows. */
static inline double *observed_row(const Observations *observations, size_t position) {
    return observations->rows + position * observations->columns.width;
}

#endif
