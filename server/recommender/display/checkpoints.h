/* A recommendation's `checkpoints`: what the answer was as the scores came in. */
#ifndef BLINDPICK_DISPLAY_CHECKPOINTS_H
#define BLINDPICK_DISPLAY_CHECKPOINTS_H

#include "common/estimate/recommend.h"
#include "common/json/json_write.h"

/* Each is {"round", "feedback", "arms", "expected_regret"}, with no arms for a tie. They are evenly
 * spaced over the scored trials, the last is `answer`, and each of the others takes an estimate. */
bool checkpoints_write(JsonWriter *json, const ScheduleLog *log, const RewardList *rewards,
                       const Query *asked, const Recommendation *answer, Error *error);

#endif
