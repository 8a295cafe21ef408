/* Joins a reward to its round. No message here quotes a stored reward: the poster may not read. */
#ifndef BLINDPICK_FEEDBACK_JOIN_H
#define BLINDPICK_FEEDBACK_JOIN_H

#include "server/recommender/experiment.h"
#include "server/recommender/feedback/task_index.h"

typedef enum {
    FIT_NEW,
    FIT_DUPLICATE,
    FIT_EARLY,   /* its round has not been imported */
    FIT_NOT_YET, /* no round of its task fits, but the task may go out again */
    FIT_NEVER    /* or memory ran out, as `why` then says */
} RewardFit;

/* For the rewards of one request. Release `tasks` with task_index_free. */
typedef struct {
    const RecommenderState *experiment;
    bool replaces; /* a reward takes the place of the one that its round has */
    TaskIndex tasks;
} Joiner;

/* Sets `round` for the first two results, and `why` for the others. */
RewardFit join_reward(Joiner *joiner, const RewardAddress *address, double reward, uint32_t *round,
                      Error *why);

/* The round alone, whatever reward it has, and voided or not. */
bool join_find_round(Joiner *joiner, const RewardAddress *address, uint32_t *round, Error *error);

bool join_check_range(const Settings *settings, double reward, Error *error);

/* Fails if the arms or the budget must change before an early reward can fit. */
bool join_check_prospects(const RecommenderState *experiment, const RewardAddress *address,
                          Error *error);

#endif
