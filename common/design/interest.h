/* Whether a schedule would take an arm's offer now, asked of many schedules for each arm that
 * comes. The answer is the scheduler's. Most follow from earlier ones, and then cost no pass over
 * the arms. */
#ifndef BLINDPICK_DESIGN_INTEREST_H
#define BLINDPICK_DESIGN_INTEREST_H

#include "common/design/scheduler.h"

typedef struct {
    bool would_take;
    bool is_passed_over; /* by the design, as a declined offer is; not for want of room */
    double due_in; /* rounds until the arm is owed its next by its share; below 0 if it is now */
} Interest;

/* Start from {0}, and use it with one log. Its members are private. */
typedef struct {
    bool takes_no_offers;
    uint64_t revision;
    uint64_t holds_until;
    double last_taken; /* places in the queue */
    double first_declined;
    double weight_sum;
    double *weights;
    size_t capacity;
} InterestMemo;

/* False where the scheduler has to be asked. `declines` must not fall while the log stays as it is.
 */
bool interest_recall(const InterestMemo *memo, const ScheduleLog *log, uint32_t arm,
                     uint64_t declines, Interest *interest);

/* Asks it, after that. */
bool interest_find(InterestMemo *memo, Scheduler *scheduler, const ScheduleLog *log, uint32_t arm,
                   uint64_t declines, Interest *interest, Error *error);

size_t interest_memo_memory(const InterestMemo *memo);
void interest_memo_free(InterestMemo *memo);

#endif
