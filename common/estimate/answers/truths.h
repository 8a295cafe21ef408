/* What each task's truth may be, and what that leaves open of each arm's accuracy. */
#ifndef BLINDPICK_ANSWERS_TRUTHS_H
#define BLINDPICK_ANSWERS_TRUTHS_H

#include "common/estimate/answers/correction.h"

/* It points into itself, so it stays where it was filled. The arrays are the arena's. */
typedef struct {
    Sheet sheet;
    TruthModel correction;
    float *chances; /* one a choice: that it is its task's truth. 0 or 1 where that is checked. */
    /* voter_count x TRUTH_DRAWS: under each draw of all truths, how many more of the voter's
     * answers are right than on average over the draws. */
    float *surplus;
} Truths;

/* The same votes and gold give the same result. */
bool truths_find(Truths *truths, const VoteList *votes, Arena *arena, Error *error);

/* The chance that the vote at that place of the list is right. */
static inline double truths_chance_of_vote(const Truths *truths, size_t vote) {
    return truths->chances[truths->sheet.choice_of_vote[vote]];
}

#endif
