/* The best arm for each group of tasks, and what that wins over one arm for all. */
#ifndef BLINDPICK_GROUPS_ROUTING_H
#define BLINDPICK_GROUPS_ROUTING_H

#include "common/estimate/model/outcomes.h"

/* Sets `routing`, for an answer that has a pick. */
bool routing_add(const Question *question, const Outcomes *outcomes, Recommendation *answer,
                 Error *error);

#endif
