/* The figures of an answer that have no formula, counted over draws (24, 25). */
#ifndef BLINDPICK_MODEL_CHANCES_H
#define BLINDPICK_MODEL_CHANCES_H

#include "common/estimate/model/outcomes.h"

/* For an answer that has its arms: the rows' chances, the pick's, its regret, and `versus`. */
bool chances_add(const Question *question, const Outcomes *outcomes, Recommendation *answer,
                 Error *error);

/* Writes each arm's chance that its mean is within the query's `good_enough` of the best. */
bool chances_of_good_enough(const Question *question, const Outcomes *outcomes, double *chances,
                            Error *error);

#endif
