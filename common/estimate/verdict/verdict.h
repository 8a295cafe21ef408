/* Whether the trials may stop. This is the only rule for that: everything else shows or obeys it.
 */
#ifndef BLINDPICK_VERDICT_VERDICT_H
#define BLINDPICK_VERDICT_VERDICT_H

#include "common/estimate/answer.h"
#include "common/estimate/query.h"

extern const char *const VERDICT_REASON_NAMES[]; /* by enum value; ends with NULL */

/* The chance that stopping needs. */
double verdict_confidence(const Query *query);

/* Whether the scores are too few, or too alike, for any chance to be acted on. */
bool verdict_lacks_scores(const Recommendation *answer);

/* About `threshold` or `good_enough` where the query asks for one, and else about `tolerance`. It
 * rests on the answer's findings, so there is none for a query that skips the checks, and whoever
 * adds a finding asks again. */
Verdict verdict_of(const Query *query, const Recommendation *answer);

#endif
