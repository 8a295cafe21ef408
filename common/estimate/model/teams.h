/* The rewards grouped by task. A reward whose task has no other is a team of one. */
#ifndef BLINDPICK_MODEL_TEAMS_H
#define BLINDPICK_MODEL_TEAMS_H

#include "common/estimate/estimator.h"

/* A seat is one reward's place in its team. Arms with rewards have positions, in the log's order.
 * Where no task is shared, team t is just reward t, and `starts` and `sitters` may be NULL. */
typedef struct {
    size_t count;
    size_t shared_count; /* teams of two or more */
    uint32_t *starts;    /* team t has the seats from starts[t] to starts[t + 1] − 1 */

    size_t seat_count;
    uint32_t *sitters; /* one a seat: the position of its arm */
    /* So many seats are in the order of the rewards, as all are where each task's came together.
     * Their part of `rewards` is never touched, and takes no memory. */
    size_t in_order;
    uint32_t *rewards; /* one a seat: its index in the question's rewards */

    size_t arm_count;
    uint32_t *arms;      /* one a position */
    double *counts;      /* likewise: n, its rewards */
    uint32_t *positions; /* one an arm of the log, or NO_INDEX */
} Teams;

/* With a kernel every round, every reward stands alone. `needs_seats` asks for `starts` and
 * `sitters` even if all do. The arrays are the question's arena's. */
bool teams_gather(Teams *teams, const Question *question, bool needs_seats, Error *error);

static inline size_t team_size(const Teams *teams, size_t team) {
    return teams->starts[team + 1] - teams->starts[team];
}

static inline const CountedReward *seat_reward(const Teams *teams, const Question *question,
                                               size_t seat) {
    return &question->rewards[seat < teams->in_order ? seat : teams->rewards[seat]];
}

/* Writes for each position the lowest one that a chain of shared tasks links it to. */
void teams_link(const Teams *teams, uint32_t *roots);

#endif
