#ifndef BLINDPICK_FEEDBACK_EXPORT_H
#define BLINDPICK_FEEDBACK_EXPORT_H

#include "server/recommender/experiment.h"

/* Writes the reward that a round has, as one item of the JSON export. */
void export_write_round(Buffer *out, const RecommenderState *experiment, uint32_t round);

/* Likewise, a held reward. */
void export_write_held(Buffer *out, const RecommenderState *experiment, uint32_t index);

#endif
