/* Whether the trials may stop. This is the only rule for that: everything else shows or obeys it.
 */
#ifndef BLINDPICK_VERDICT_VERDICT_H
#define BLINDPICK_VERDICT_VERDICT_H

#include "common/estimate/answer.h"
#include "common/estimate/query.h"

extern const char *const VERDICT_REASON_NAMES[]; /* by enum value; ends with NULL */

/* The chance that stopping needs. */
double verdict_confidence(const Query *query);

/* About `good_enough` where the query asks for it, and else about `tolerance`. It rests on the
 * answer's findings, so there is none for a query that skips the checks, and whoever adds a finding
 * asks again. */
Verdict verdict_of(const Query *query, const Recommendation *answer);

#endif
