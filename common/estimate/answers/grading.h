/* Turns answers into scores: 1 or 0 on a checked task, and elsewhere the chance of being right.
 * What that leaves out, the doubt about the truths, goes into the posterior's draws. */
#ifndef BLINDPICK_ANSWERS_GRADING_H
#define BLINDPICK_ANSWERS_GRADING_H

#include "common/estimate/answers/truths.h"
#include "common/estimate/summary/statistics.h"

typedef struct {
    Truths truths;
    uint32_t *voter_of_arm; /* NO_INDEX for an arm without an answer */
} Grading;

/* Where `list` has answers, replaces it by a copy that has none, and sets `*grading`, which is
 * otherwise NULL. Both are the arena's. `all` has the labels and the gold. */
bool grading_score(const Grading **grading, const ScheduleLog *log, const RewardList *all,
                   RewardList *list, Arena *arena, Error *error);

/* Whether any score is only a chance. Takes NULL. */
static inline bool grading_has_doubt(const Grading *grading) {
    return grading != NULL &&
           grading->truths.sheet.checked_count < grading->truths.sheet.task_count;
}

/* The arm's row of Truths.surplus, or NULL where it has none. */
static inline const float *grading_surplus(const Grading *grading, uint32_t arm) {
    return !grading_has_doubt(grading) || grading->voter_of_arm[arm] == NO_INDEX
               ? NULL
               : grading->truths.surplus + (size_t)grading->voter_of_arm[arm] * TRUTH_DRAWS;
}

#endif
