/* Whether the rounds of a request fit. A request that does not is refused whole, and told what
 * would. */
#ifndef BLINDPICK_EXPERIMENTS_ROOM_H
#define BLINDPICK_EXPERIMENTS_ROOM_H

#include "common/design/round_request.h"
#include "common/schedule/log.h"

/* What can be said before any is chosen: the stop, `max_rounds` and the number of arms. */
bool room_for_rounds(const ScheduleLog *log, size_t wanted, size_t arms_per_task, Error *error);

/* Likewise `max_pulls` and the counts in `available`. */
bool room_under_limits(const ScheduleLog *log, const RoundRequest *request, size_t wanted,
                       Error *error);

typedef struct {
    size_t wanted;
    size_t published;
    size_t tasks_done; /* that got all their new rounds */
    double money_left; /* before the first */
} RequestProgress;

/* Whether `max_spend` pays for the next round, which goes to `arm`. */
bool room_for_price(const ScheduleLog *log, uint32_t arm, const RequestProgress *progress,
                    Error *error);

/* Adds to a refusal in mid-request how much of it could be had. */
void room_say_what_fits(const RequestProgress *progress, Error *error);

#endif
