/* What the normal model leaves out of an arm's mean (17): its rewards beyond the fences, and those
 * that it has not had yet. All is in the rewards' units. */
#ifndef BLINDPICK_MODEL_TAILS_H
#define BLINDPICK_MODEL_TAILS_H

#include "common/estimate/model/posterior.h"

#include <math.h>

/* A gamma variable. */
typedef struct {
    double mean;
    double spread; /* a third of its deviation over its mean */
    /* The share of it that is lost for each unit by which the rest of the arm's mean is higher than
     * expected, so that together they stay within the range. */
    double slope;
} Tail;

typedef struct {
    Tail sides[SIDE_COUNT];
    /* What its slip would add. That counts or not at even odds, and the estimate takes the worse
     * case. */
    double slip;
} Tails;

/* Wilson and Hilferty's cube, of a standard normal `z`. */
static inline double tail_at(Tail tail, double z, double rise) {
    const double root = 1 + tail.spread * (z - tail.spread);
    const double kept = (root + fabs(root)) / 2;
    return tail.mean * kept * kept * kept * (1 - tail.slope * rise);
}

/* Both arrays have one an arm of the log. `bodies` are the normal model's means, less the centre.
 * `reach` is that of the Ends. */
bool tails_find(Tails *tails, const Question *question, const Posterior *posterior,
                const double *bodies, double reach, Error *error);

/* Where tasks are shared, the rewards seen go so far partly through their tasks, which move all
 * arms alike. This is the share that is the arm's doing. */
double tails_own_share(const Likelihood *likelihood, size_t position);

/* Adds the finding about wild rewards, if there are any. */
bool tails_report(const Question *question, const Teams *teams, const Clipping *clipped,
                  Recommendation *answer, Error *error);

#endif
