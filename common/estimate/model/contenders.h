/* The arms that are drawn from the posterior. Those with no real chance are left out. Where too
 * many have one, the least likely are put in groups, and one arm stands for the best of each. */
#ifndef BLINDPICK_MODEL_CONTENDERS_H
#define BLINDPICK_MODEL_CONTENDERS_H

#include "common/estimate/model/outcomes.h"

typedef struct {
    size_t count;
    uint32_t *arms;  /* the selected ones first, in order. The arm of `versus` is always there. */
    uint32_t *sizes; /* how many arms each stands for */
    uint32_t *slots; /* one an arm of the log: the contender that stands for it, or NO_INDEX */
} Contenders;

/* Of the arms that could come within `slack` of the selected. The arrays are the question's
 * arena's. */
bool contenders_find(Contenders *contenders, const Question *question, const Outcomes *outcomes,
                     const uint32_t *selected, double slack, Error *error);

#endif
