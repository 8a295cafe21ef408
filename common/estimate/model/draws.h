/* Joint draws of the contenders' merits from the posterior (24). They are the same every time.
 * docs/model.md gives their accuracy. */
#ifndef BLINDPICK_MODEL_DRAWS_H
#define BLINDPICK_MODEL_DRAWS_H

#include "common/estimate/model/contenders.h"

enum {
    MOST_DRAWS = 5700
};

/* Takes one draw from that component, which it may overwrite. The weights of all draws sum to 1. */
typedef void (*DrawSink)(void *context, size_t component, double *merits, double weight);

/* Sceptical draws, which are for the chances, stray further where little has been seen (25a). */
bool draws_make(const Question *question, const Outcomes *outcomes, const Contenders *contenders,
                bool is_sceptical, DrawSink sink, void *context, Error *error);

#endif
