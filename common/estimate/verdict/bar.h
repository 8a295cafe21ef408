/* For `threshold`: which arms pass, which fail, and which are undecided. */
#ifndef BLINDPICK_VERDICT_BAR_H
#define BLINDPICK_VERDICT_BAR_H

#include "common/estimate/estimator.h"

extern const char *const BAR_CALL_NAMES[]; /* by enum value */

/* Before the estimator. Every arm that is asked about is undecided, but for those that are ruled
 * out by their failures. */
bool bar_start(const Question *question, BarCalls *bar, Error *error);

/* After the checks, since an arm is not called on a chance that the verdict would not trust. */
void bar_make_calls(const Question *question, Recommendation *answer);

#endif
