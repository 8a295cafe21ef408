/* Where answers stand in for scores: how much is checked, and what the next money should buy. */
#ifndef BLINDPICK_VERDICT_CHECKING_H
#define BLINDPICK_VERDICT_CHECKING_H

#include "common/estimate/estimator.h"

/* Sets `answer->checking`, once the pick is final. */
bool add_checking(const Question *question, Recommendation *answer, Error *error);

#endif
