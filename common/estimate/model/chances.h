/* The figures of an answer that are counted over draws: chances, intervals and regret. */
#ifndef BLINDPICK_MODEL_CHANCES_H
#define BLINDPICK_MODEL_CHANCES_H

#include "common/estimate/model/outcomes.h"

/* For an answer whose arms are ranked. It first lets `good_enough` change the pick. The rows'
 * intervals are in the units of the Outcomes. */
bool chances_add(const Question *question, const Outcomes *outcomes, Recommendation *answer,
                 Error *error);

#endif
