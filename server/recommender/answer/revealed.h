/* What the requester has told the platform about its scores: the shortlists in the log. */
#ifndef BLINDPICK_ANSWER_REVEALED_H
#define BLINDPICK_ANSWER_REVEALED_H

#include "common/json/json_write.h"
#include "common/schedule/log.h"

/* Adds the member `revealed` about the rounds up to `last`, unless the log has no shortlist. */
bool revealed_write(JsonWriter *json, const ScheduleLog *log, uint64_t last, Error *error);

#endif
