/* Turns answers into scores: 1 or 0 on a checked task, and elsewhere the chance of being right.
 * What that leaves out, the doubt about the truths, goes into the posterior's draws. */
#ifndef BLINDPICK_ANSWERS_GRADING_H
#define BLINDPICK_ANSWERS_GRADING_H

#include "common/estimate/answers/truths.h"
#include "common/estimate/summary/statistics.h"

/* Of tasks that have an answer. */
typedef struct {
    size_t tasks;
    size_t checked;
} CheckCount;

typedef struct {
    Truths truths;
    uint32_t *voter_of_arm; /* NO_INDEX for an arm without an answer */
    /* NULL without groups: */
    CheckCount *of_groups;
    double *doubts; /* one a voter: the mean of p(1 − p) over its unchecked answers */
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

/* What the truths add to an arm's mean score is taken as normal: these loadings times standard
 * normal numbers that all arms share. Returns false, and writes nothing, where they add nothing. */
bool grading_loadings(const Grading *grading, uint32_t arm, const Statistics *statistics,
                      double loadings[static TRUTH_DRAWS]);

/* Over these groups, which are as in a Query; over all tasks where they have none. */
CheckCount grading_count(const Grading *grading, const uint32_t *groups, size_t group_count);

/* How much of a mean on these groups rests on unchecked tasks, as a factor of a variance: from 0
 * to 1. Takes NULL. */
double grading_group_openness(const Grading *grading, const uint32_t *groups, size_t group_count);

/* An arm may be better or worse in a group than agreement shows. This is the variance which that
 * leaves in its mean on groups of that openness, beside the loadings'. */
double grading_group_variance(const Grading *grading, uint32_t arm, double openness);

#endif
