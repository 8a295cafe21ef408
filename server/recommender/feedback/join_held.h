/* Decides held rewards as their rounds arrive. */
#ifndef BLINDPICK_FEEDBACK_JOIN_HELD_H
#define BLINDPICK_FEEDBACK_JOIN_HELD_H

#include "server/recommender/experiment.h"

/* Joins or rejects each held reward that the entries after revision `known` decide, and looks at no
 * other. `more` says that entries are still to come, among them perhaps further rounds of the last
 * task. */
bool join_held_rewards(uint64_t known, bool more, Change *change, Error *error);

#endif
