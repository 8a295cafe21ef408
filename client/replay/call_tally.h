/* Judges the calls at a threshold against the arms' true means. */
#ifndef BLINDPICK_CLIENT_REPLAY_CALL_TALLY_H
#define BLINDPICK_CLIENT_REPLAY_CALL_TALLY_H

#include "common/estimate/answer.h"
#include "common/estimate/query.h"

#include <math.h>

/* Counts of arms. Start from {0}. */
typedef struct {
    double arms;
    double right; /* of those that pass or fail */
    double wrong;
    double leaning_wrongly; /* of all, the undecided too */
} CallTally;

static inline void call_tally_add(CallTally *tally, const Query *query, double sign,
                                  const ArmAtBar *standing, double mean) {
    /* A mean that is at the bar on paper passes. */
    const double lead = sign * (mean - query->threshold) + 1e-12 * fabs(mean);
    const double excused = fmax(query->tolerance, 0);
    const bool is_wrong = leans_above(standing) ? lead < -excused : lead >= excused;
    const bool is_called = standing->call == CALL_PASS || standing->call == CALL_FAIL;
    tally->arms += standing->call != CALL_NONE;
    tally->right += is_called && !is_wrong;
    tally->wrong += is_called && is_wrong;
    tally->leaning_wrongly += standing->call != CALL_NONE && is_wrong;
}

#endif
