/* The reply of GET /recommendation. */
#ifndef BLINDPICK_ANSWER_RECOMMENDATION_JSON_H
#define BLINDPICK_ANSWER_RECOMMENDATION_JSON_H

#include "common/estimate/answer.h"
#include "common/estimate/query.h"
#include "common/schedule/log.h"

/* `shows_selection` adds each row's probability_selected. */
bool recommendation_write(Buffer *out, const ScheduleLog *log, const Query *query,
                          bool shows_selection, const Recommendation *result, Error *error);

#endif
