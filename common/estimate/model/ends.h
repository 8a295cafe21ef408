/* How far an arm's mean can go (18): within `reward_range`, or else as far as the rewards suggest.
 * All is in the rewards' units, less the centre of the clipped values. */
#ifndef BLINDPICK_MODEL_ENDS_H
#define BLINDPICK_MODEL_ENDS_H

#include "common/estimate/model/posterior.h"

typedef struct {
    double limits[SIDE_COUNT]; /* infinite where there is none */
    /* How far an outcome unlike any that was seen would move a mean, also beyond the limits. It is
     * 0 with a range. */
    double surprise;
    /* How far beyond all rewards an arm may lie that stands far from those tried. Also 0 then. */
    double reach;
} Ends;

Ends ends_find(const Question *question, const Posterior *posterior);

#endif
