/* The rewards as the normal model takes them (9): one noisy value for each arm that has any, in
 * the units of the clipped values. Variances are in units of `usual_noise`. */
#ifndef BLINDPICK_MODEL_LIKELIHOOD_H
#define BLINDPICK_MODEL_LIKELIHOOD_H

#include "common/estimate/model/blocks.h"
#include "common/estimate/model/groups/group_parts.h"

typedef struct {
    Columns columns;
    Teams teams;
    Clipping clipped;
    TaskEffects effects; /* unset, like `blocks`, where no task is shared */
    Blocks blocks;
    bool has_groups; /* then `blocks` are of the arms that share groups */
    GroupParts groups;

    double usual_noise; /* t̄, the variance of a usual value */
    double *noises;     /* one a position, as are the next two: tᵢ, not in units of t̄ */
    double *values;     /* z */
    double *precisions; /* 1 / Sᵢᵢ */
    /* `width` each: the mean of the rows pulled. NULL with a fixed kernel and no prior, where they
     * are read too seldom to be worth a copy of the kernel. */
    double *rows;

    /* With a prior, one an arm of the log: its own part has the variance a·scale + floor. */
    double *own_scales;
    double *own_floors;
    double usual_standing; /* the mean over the rewards of their arms' prior means */
    double level_miss;     /* the rewards' mean less what the prior expects of them, in its units */
    Moments standings;     /* of all arms */
    Moments tried_standings;

    /* (width + 1)²: the scatter of rows and values about their arm's means. Its last cell is W. */
    double *within;
    double within_freedom;   /* f */
    double untried_variance; /* what an arm without rewards has beyond the model's; not in units of
                                t̄ */
} Likelihood;

/* The arrays are the question's arena's. `likelihood` must not be moved afterwards. */
bool likelihood_gather(Likelihood *likelihood, const Question *question, Error *error);

/* Writes a tried arm's row and then its value: width + 1 in all. */
void likelihood_copy(const Likelihood *likelihood, size_t position, double *row);

/* For a likelihood that keeps its rows. */
static inline double *seen_row(const Likelihood *likelihood, size_t position) {
    return likelihood->rows + position * likelihood->columns.width;
}

#endif
