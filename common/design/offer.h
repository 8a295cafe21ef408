/* Whether the design wants an arm that has come asking. No rule waits for one particular arm, and
 * each gives way as `declines` mount, so that in the end whoever asks is taken. */
#ifndef BLINDPICK_DESIGN_OFFER_H
#define BLINDPICK_DESIGN_OFFER_H

#include "common/design/situation.h"

/* Would following `weights`, one for each arm of the log, come to the offered arm soon? */
bool offer_is_near(const Situation *situation, const double *weights);

/* The count of declines at which that rule next gives way. */
uint64_t offer_queue_holds_until(const Situation *situation);

/* Has it had less than its share of the pulls so far? */
bool offer_is_due(const Situation *situation, const double *weights);

/* Does it gain nearly as much as the best arm would? */
bool offer_rivals_best(const Situation *situation, double gain, double best);

/* The pool's leverages, kept from one declined offer to the next. Zeroed at first. */
typedef struct {
    uint64_t revision;
    uint64_t generation;
    size_t count;
    double pulls;
    double *leverages;
} OfferTable;

/* Would its row of the fixed features tell enough, given the rows pulled so far? Under `auto` with
 * prices, enough for the money. */
bool offer_is_informative(OfferTable *table, const Situation *situation, bool *is_informative,
                          Error *error);

#endif
