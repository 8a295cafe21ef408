/* For `threshold`: on which side of the bar each arm's draws fall. Costs do not count. */
#ifndef BLINDPICK_MODEL_BAR_CHANCES_H
#define BLINDPICK_MODEL_BAR_CHANCES_H

#include "common/estimate/model/draws.h"

/* Sets `chance` and `risk` of every eligible arm of `bar`, and its two flags. */
bool bar_chances_count(const Question *question, const Outcomes *outcomes, const Draws *draws,
                       BarCalls *bar, Error *error);

#endif
