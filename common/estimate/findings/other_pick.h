/* Whether the pick would be another, had the question been put differently. */
#ifndef BLINDPICK_FINDINGS_OTHER_PICK_H
#define BLINDPICK_FINDINGS_OTHER_PICK_H

#include "common/estimate/estimator.h"

typedef struct {
    bool differs;
    uint32_t arms[2]; /* one that only `answer` selects, and one that only the other does */
} OtherPick;

/* `query` is as for question_vary. It costs another fit of the estimator. */
bool find_other_pick(const Question *question, const Recommendation *answer, const Query *query,
                     OtherPick *pick, Error *error);

#endif
