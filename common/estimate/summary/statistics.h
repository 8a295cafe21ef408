/* Summaries of a list of rewards. Rewards are as given: goal_sign has not been applied. Every array
 * that a function makes is its arena's. */
#ifndef BLINDPICK_SUMMARY_STATISTICS_H
#define BLINDPICK_SUMMARY_STATISTICS_H

#include "common/base/arena.h"
#include "common/estimate/summary/moments.h"
#include "common/estimate/summary/reward.h"
#include "common/schedule/log.h"

/* Padding would be a sixth of a list, which is most of an answer's memory. */
typedef struct __attribute__((packed, aligned(4))) {
    uint32_t arm;
    uint32_t task;  /* NO_INDEX for none */
    uint32_t round; /* 0 for an observation */
    double reward;
} CountedReward;

/* The groups of tasks, numbered in the order of their names. All zero where there is none. */
typedef struct {
    size_t count;
    const char *const *names;
    const uint32_t *of_tasks;  /* a group or NO_INDEX for each task number */
    const uint32_t *of_rounds; /* likewise by round, for the rounds without a task */
} GroupList;

static inline uint32_t group_of(const GroupList *groups, const CountedReward *reward) {
    return groups->count == 0         ? NO_INDEX
           : reward->task == NO_INDEX ? groups->of_rounds[reward->round]
                                      : groups->of_tasks[reward->task];
}

enum {
    KEPT_EXTREMES = 9
};

/* The most extreme rewards at each end, the furthest first, as far as there are that many. */
typedef struct {
    double highest[KEPT_EXTREMES];
    double lowest[KEPT_EXTREMES];
} Extremes;

/* What has been gathered from the first rewards of a list. */
typedef struct {
    size_t count;
    size_t arm_count;
    Moments *arms; /* not ended */
    Extremes extremes;
    uint32_t next_task; /* after the highest so far */
    bool has_gone_back; /* to a task below that */
} RunningStatistics;

/* Borrows `arms`, which are all zero. */
RunningStatistics statistics_start(Moments *arms, size_t arm_count);

/* Takes in the items that it lacks of the first `count`. */
void statistics_advance(RunningStatistics *running, const CountedReward *items, size_t count);

/* Those of rounds come first, by round. Observations follow, with each task's together. */
typedef struct {
    CountedReward *items;
    size_t count;
    size_t task_numbers; /* the log's tasks keep their numbers, and all are below this */
    /* So many more items follow `count`: the observations on other tasks, which are no rewards of
     * the question's. Each task's are together, and none is a failure. */
    size_t other_count;
    size_t label_count;   /* every label, of an answer or of the gold, is below this */
    const uint32_t *gold; /* a label or NO_INDEX for each task number; NULL where none has one */
    GroupList groups;
    /* Of the first items, or NULL. Whoever alters those must drop it. */
    const RunningStatistics *settled;
} RewardList;

/* How many of a list's items have a round. */
static inline size_t rewards_of_rounds(const CountedReward *items, size_t count) {
    while (count > 0 && items[count - 1].round == 0) {
        count--;
    }
    return count;
}

typedef struct {
    size_t count;  /* rewards */
    Moments *arms; /* one an arm of the log */
    Extremes extremes;
    bool may_share_tasks; /* otherwise no task has two rewards */
    /* private */
    const CountedReward *rewards;
    Moments overall;
} Statistics;

/* Borrows the list's items. Where some are failures, the lowest is one, and the means are void. */
bool statistics_gather(Statistics *statistics, const ScheduleLog *log, const RewardList *list,
                       Arena *arena, Error *error);

/* Of all rewards together. */
static inline Moments statistics_overall(const Statistics *statistics) {
    return statistics->overall;
}

/* With a kernel every round: of the pulled rows u and their rewards y, about their overall means.
 * So Σuuᵀ = scatter + count·mean·meanᵀ. All zero without rewards. */
typedef struct {
    double *mean;      /* d */
    double *scatter;   /* d x d: Σ(u − ū)(u − ū)ᵀ */
    double *cross;     /* d: Σ(u − ū)(y − ȳ) */
    double *arm_means; /* arm_count x d: the mean of each arm's pulled rows, less `mean` */
} RowMoments;

/* Every reward must have a round, here and below. */
bool statistics_rows(const Statistics *statistics, const ScheduleLog *log, Arena *arena,
                     RowMoments *rows, Error *error);

/* For schedules with duals, given rewards. */
typedef struct {
    /* Of the paper's equation 5: one a feature column, or for unrelated arms one an arm. */
    double *mean;
    Moments leverage; /* of uᵀA⁺u, whose expectation in a round is the rank of that round's A */
} DualMoments;

bool statistics_duals(const Statistics *statistics, const ScheduleLog *log, Arena *arena,
                      DualMoments *duals, Error *error);

#endif
