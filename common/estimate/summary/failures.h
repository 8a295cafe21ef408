/* Turns failed trials into scores. An arm's failures beyond what all arms suffer count as the worst
 * score, and the others are left out. With a `failure_score`, every failure counts as that. */
#ifndef BLINDPICK_SUMMARY_FAILURES_H
#define BLINDPICK_SUMMARY_FAILURES_H

#include "common/estimate/query.h"
#include "common/estimate/summary/statistics.h"

typedef struct {
    uint32_t scored;
    uint32_t failed;
    uint32_t counted;  /* of the failed, as a score */
    bool has_no_score; /* it has only failed, so it cannot be the pick */
    bool is_ruled_out; /* and too often for bad luck, so it is no rival either */
} ArmFailures;

/* All zero without failures. */
typedef struct {
    size_t count;
    ArmFailures *arms;  /* one an arm */
    double score;       /* that a counted failure has */
    bool is_score_mild; /* it is only the worst score seen, and a failure may be far worse */
} Failures;

/* Replaces `list`, which has failures, by a copy in the arena that has none. */
bool failures_score(Failures *failures, const ScheduleLog *log, const Query *query,
                    RewardList *list, Arena *arena, Error *error);

static inline ArmFailures failures_of(const Failures *failures, size_t arm) {
    return failures->count == 0 ? (ArmFailures){0} : failures->arms[arm];
}

#endif
