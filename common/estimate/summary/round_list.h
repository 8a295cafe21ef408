/* The rewards of rounds as a list, with the running statistics of all but the latest. It is kept
 * from one answer to the next, and only what has changed is listed again. The statistics always
 * take the rewards in order, so they have the same bits as those of a list that is made afresh. */
#ifndef BLINDPICK_SUMMARY_ROUND_LIST_H
#define BLINDPICK_SUMMARY_ROUND_LIST_H

#include "common/estimate/summary/statistics.h"

typedef struct RoundList RoundList;

/* Round n has rewards[n - 1], NaN for none. */
typedef struct {
    double *rewards;
    size_t round_count;
    size_t count;     /* that are not NaN */
    size_t unchanged; /* so many rounds are as they were last listed */
} RoundRewards;

/* `*kept` is the owner's share, and starts as NULL. Sets the `items`, `count` and `settled` of
 * `list`, which borrow from it. While another has a share, the owner goes on with a new one. */
bool round_list_update(RoundList **kept, RoundRewards *rounds, const ScheduleLog *log,
                       RewardList *list, Error *error);

/* The list stays as it is until that share is released, on any thread. */
RoundList *round_list_share(RoundList *list);

/* Both take NULL. */
void round_list_release(RoundList *list);
size_t round_list_memory(const RoundList *list);

#endif
