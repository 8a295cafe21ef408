/* Observations on other tasks than those that the question is about. However many there are, they
 * say only how the arms did elsewhere. So they join the prior, as a history does, and the scores
 * decide how far it is trusted. */
#ifndef BLINDPICK_ESTIMATE_OTHER_TASKS_H
#define BLINDPICK_ESTIMATE_OTHER_TASKS_H

#include "common/estimate/summary/statistics.h"

/* A view of `log` whose prior has taken in the list's observations on other tasks; `log` itself
 * where they tell no arms apart. It borrows from the log and the arena: check arena_ok. */
const ScheduleLog *other_tasks_join_prior(const ScheduleLog *log, const RewardList *list,
                                          Arena *arena);

#endif
