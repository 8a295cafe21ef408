/* What the rewards beyond the fences add to each arm's mean (4, 5), in the rewards' units. */
#ifndef BLINDPICK_MODEL_TAILS_H
#define BLINDPICK_MODEL_TAILS_H

#include "common/estimate/model/cores.h"

/* A log-normal amount: mean·exp(spread·z − spread²/2), for a standard normal z. */
typedef struct {
    double mean;
    double spread;
} Tail;

typedef struct {
    Tail below;
    Tail above;
    /* An arm's only wild reward may be a slip or its rare due. The estimate takes the worse case,
     * and by this much the arm is better in the other. */
    double doubted;
    double charged; /* the part of that which the estimate holds against the arm */
} Tails;

/* Writes one a position, and then one for the arms without rewards. */
bool tails_find(Tails *tails, const Question *question, const Teams *teams, const Cores *cores,
                Error *error);

/* Adds the finding about wild rewards, if there are any. */
bool tails_report(const Question *question, const Teams *teams, const Cores *cores,
                  Recommendation *answer, Error *error);

#endif
