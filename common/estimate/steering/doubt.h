/* Orders the arms by how much a trial of each could still change the answer. */
#ifndef BLINDPICK_ESTIMATE_STEERING_DOUBT_H
#define BLINDPICK_ESTIMATE_STEERING_DOUBT_H

#include "common/estimate/recommend.h"

typedef struct {
    uint32_t arm;
    double doubt; /* about p·(1 − p), with p its chance of belonging in the selection, or of being
                     good enough */
    double worth; /* of a trial: the doubt, discounted by the price */
} ArmInDoubt;

/* From the most worth to the least. */
void doubt_sort(ArmInDoubt *order, size_t count);

/* `answer` ranks every eligible arm, and has a selection. Writes those that are `usable`, one flag
 * an arm of the log, from the most worth to the least, and returns their number. */
size_t doubt_order(const Recommendation *answer, const Query *query, double sign,
                   const bool *usable, ArmInDoubt *order);

#endif
