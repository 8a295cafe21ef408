/* A recommendation's `display`: its sentences and rounded figures. The terminal, the page and the
 * report only lay these out, so they cannot disagree. common/page/types.d.ts has the members. */
#ifndef BLINDPICK_DISPLAY_DISPLAY_H
#define BLINDPICK_DISPLAY_DISPLAY_H

#include "common/estimate/recommend.h"
#include "common/json/json_write.h"

/* The same query, with the further rows of the ranking that a display is worked out from. */
Query display_query(const Query *asked);

/* `answer` is to display_query(asked). `spent` is NaN where it is unknown. Where no gap was chosen,
 * this estimates once more. */
void display_write(JsonWriter *json, const ScheduleLog *log, const RewardList *rewards,
                   const Query *asked, const Recommendation *answer, double spent);

#endif
