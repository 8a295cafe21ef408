/* The recommendation as a run asks for it. An arm that has only ever failed is never the pick: the
 * recommender knows no failures, and may take its lack of scores for promise. */
#ifndef BLINDPICK_RUN_ANSWER_H
#define BLINDPICK_RUN_ANSWER_H

#include "client/run/ledger.h"

enum {
    /* With fewer and no score, an arm may just have been unlucky. */
    FAILURES_TO_RULE_OUT = 3
};

/* Adds what the run is looking for, without the arms that have failed `least_failures` times and
 * have no score. */
void verdict_add_goal(const Ledger *ledger, size_t least_failures, Parameters *query);

/* Adds the whole query behind the scoreboard's answer. */
void verdict_add_query(const Ledger *ledger, Parameters *query);

/* Sends what is new, and then brings the scoreboard's answer up to date. */
bool verdict_update(Ledger *ledger, Error *error);

/* Whether the pick is within the tolerance, also of the arms that are not yet ruled out. */
bool verdict_is_sure(Ledger *ledger, bool *is_sure, Error *error);

#endif
