/* For `threshold`: orders the arms by how likely more trials are to decide them, for the money. */
#ifndef BLINDPICK_ESTIMATE_STEERING_UNDECIDED_H
#define BLINDPICK_ESTIMATE_STEERING_UNDECIDED_H

#include "common/estimate/steering/doubt.h"

typedef struct {
    double trials; /* that the rest of the budget buys */
    double stages;
    double tasks; /* the most that one arm can still be given, or INFINITY */
} TrialsLeft;

/* As doubt_order, but it returns only the number of those that are worth listing: at least one, if
 * any is usable. */
size_t undecided_order(const Recommendation *answer, const Query *query, const bool *usable,
                       const TrialsLeft *left, ArmInDoubt *order);

#endif
