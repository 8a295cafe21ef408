/* Each reward is set against a baseline: how the other arms did on its task or, without shared
 * tasks, in the rounds around it. So tasks that get harder for all are no drift. */
#include "common/base/work.h"
#include "common/estimate/findings/change_point.h"
#include "common/estimate/findings/checks.h"
#include "common/estimate/findings/constants.h"
#include "common/estimate/findings/suspects.h"

#include <math.h>

enum {
    PLACES_AHEAD = 24
};

typedef struct {
    double sum;
    uint32_t count;
} TaskTotal;

typedef struct {
    double origin; /* its first reward, about which equal ones sum to exactly 0 */
    double mean;   /* less the origin */
    size_t shared; /* its rewards on tasks that have another */
} ArmLevel;

typedef struct {
    const Question *question;
    size_t count;      /* the rewards of rounds, which come first */
    size_t *starts;    /* arm_count + 1: each arm's part of `places` */
    uint32_t *places;  /* in the question's rewards, by arm and then by round */
    double *centred;   /* by place: the winsorised reward less its arm's mean */
    double *running;   /* count + 1: the sum of those before each place */
    TaskTotal *tasks;  /* likewise, by task */
    ArmLevel *levels;  /* one an arm */
    uint32_t *changes; /* likewise: the place of its first reward after the change */
    /* One arm's series. */
    double *leads;
    double *baselines;
    uint32_t *used; /* places */
} Timeline;

static size_t count_of_arm(const Timeline *timeline, size_t arm) {
    return timeline->starts[arm + 1] - timeline->starts[arm];
}

/* Every pass is in order of time, since going arm by arm would miss the cache at each reward. */
static void sort_by_arm(const Timeline *timeline) {
    const Question *const question = timeline->question;
    double *const centred = timeline->centred;
    size_t *const ends = timeline->starts + 1;
    for (size_t place = 0; place < timeline->count; place++) {
        centred[place] = question->rewards[place].reward;
        ends[question->rewards[place].arm]++;
    }
    winsorise(centred, timeline->count);
    for (size_t arm = 0, start = 0; arm < question->log->arm_count; arm++) {
        const size_t count = ends[arm];
        ends[arm] = start;
        start += count;
        timeline->levels[arm].origin = NAN;
    }
    for (size_t place = 0; place < timeline->count; place++) {
        const uint32_t arm = question->rewards[place].arm;
        ArmLevel *const level = &timeline->levels[arm];
        timeline->places[ends[arm]++] = (uint32_t)place;
        level->origin = isnan(level->origin) ? centred[place] : level->origin;
        level->mean += centred[place] - level->origin;
    }
}

static void centre_rewards(const Timeline *timeline) {
    const CountedReward *const rewards = timeline->question->rewards;
    double *const centred = timeline->centred;
    ArmLevel *const levels = timeline->levels;
    for (size_t arm = 0; arm < timeline->question->log->arm_count; arm++) {
        levels[arm].mean /= fmax((double)count_of_arm(timeline, arm), 1);
    }
    double sum = 0;
    for (size_t place = 0; place < timeline->count; place++) {
        const ArmLevel *const level = &levels[rewards[place].arm];
        centred[place] = centred[place] - level->origin - level->mean;
        sum += centred[place];
        timeline->running[place + 1] = sum;
        if (rewards[place].task != NO_INDEX) {
            timeline->tasks[rewards[place].task].sum += centred[place];
            timeline->tasks[rewards[place].task].count++;
        }
    }
}

static bool is_shared(const Timeline *timeline, uint32_t task) {
    return task != NO_INDEX && timeline->tasks[task].count > 1;
}

static void count_shared(const Timeline *timeline) {
    const Question *const question = timeline->question;
    for (size_t place = 0; question->task_numbers > 0 && place < timeline->count; place++) {
        const CountedReward *const reward = &question->rewards[place];
        timeline->levels[reward->arm].shared += is_shared(timeline, reward->task);
    }
}

/* NaN where no other arm had the task. */
static double baseline_of_task(const Timeline *timeline, uint32_t place) {
    const uint32_t task = timeline->question->rewards[place].task;
    if (!is_shared(timeline, task)) {
        return NAN;
    }
    return (timeline->tasks[task].sum - timeline->centred[place]) /
           (timeline->tasks[task].count - 1);
}

static size_t at_most_nearby(size_t count) {
    return count < NEARBY_REWARDS ? count : NEARBY_REWARDS;
}

/* The rewards that are nearer to this one than to its arm's others, so that no two of the arm's
 * baselines overlap. NaN where there are none. */
static double baseline_of_time(const Timeline *timeline, const uint32_t *places, size_t count,
                               size_t index) {
    const size_t place = places[index];
    const size_t earlier = at_most_nearby(index > 0 ? (place - places[index - 1]) / 2 : place);
    const size_t later = at_most_nearby(index + 1 < count ? (places[index + 1] - place - 1) / 2
                                                          : timeline->count - place - 1);
    if (earlier + later == 0) {
        return NAN;
    }
    return (timeline->running[place + later + 1] - timeline->running[place - earlier] -
            timeline->centred[place]) /
           (double)(earlier + later);
}

/* Among many arms, each reward of one is far from the last in memory. GCC drops a call that does
 * nothing but prefetch, unless it is inlined. */
__attribute__((always_inline)) static inline void
fetch_ahead(const Timeline *timeline, const uint32_t *places, bool is_by_task) {
    const CountedReward *const rewards = timeline->question->rewards;
    const size_t soon = places[PLACES_AHEAD];
    __builtin_prefetch(timeline->centred + soon);
    if (is_by_task) {
        const uint32_t task = rewards[places[PLACES_AHEAD / 2]].task;
        __builtin_prefetch(&rewards[soon].task);
        __builtin_prefetch(timeline->tasks + (task == NO_INDEX ? 0 : task));
    } else {
        __builtin_prefetch(timeline->running + soon - at_most_nearby(soon));
        __builtin_prefetch(timeline->running + soon + 1 +
                           at_most_nearby(timeline->count - soon - 1));
    }
}

static double evidence_against(const Timeline *timeline, uint32_t arm, double bar) {
    const uint32_t *const places = timeline->places + timeline->starts[arm];
    const size_t count = count_of_arm(timeline, arm);
    const bool is_by_task = 2 * timeline->levels[arm].shared >= count;
    size_t used = 0;
    for (size_t index = 0; index < count; index++) {
        fetch_ahead(timeline, places + index, is_by_task);
        const double baseline = is_by_task ? baseline_of_task(timeline, places[index])
                                           : baseline_of_time(timeline, places, count, index);
        if (!isnan(baseline)) {
            timeline->leads[used] = timeline->centred[places[index]] - baseline;
            timeline->baselines[used] = baseline;
            timeline->used[used++] = places[index];
        }
    }
    const ChangePoint change = change_point_find(timeline->leads, timeline->baselines, used, bar);
    timeline->changes[arm] = timeline->used[change.before];
    return change.evidence;
}

static void describe(const void *context, const ArmList *arms, const char *others,
                     Recommendation *answer) {
    const Timeline *const timeline = context;
    const CountedReward *const rewards = timeline->question->rewards;
    const uint32_t arm = arms->arms[0];
    double sums[2] = {0};
    size_t counts[2] = {0};
    for (size_t index = timeline->starts[arm]; index < timeline->starts[arm + 1]; index++) {
        const bool is_after = timeline->places[index] >= timeline->changes[arm];
        sums[is_after] += rewards[timeline->places[index]].reward;
        counts[is_after]++;
    }
    const uint32_t round = rewards[timeline->changes[arm]].round;
    add_finding(answer, FINDING_DRIFT, arms->arms, arms->count,
                "Arm '%s' changed around trial %u, in a way that the other arms did not: its %zu "
                "scores before average %.4g, and its %zu since %.4g. This answer mixes the two.%s",
                arm_id(timeline->question, arm), round, counts[0], sums[0] / (double)counts[0],
                counts[1], sums[1] / (double)counts[1], others);
    finding_set_round(answer, round);
}

static bool is_tested(const Timeline *timeline, size_t arm) {
    return timeline->question->eligible[arm] &&
           count_of_arm(timeline, arm) >= 2 * (size_t)LEAST_DRIFT_REWARDS;
}

static bool test_arms(Timeline *timeline, Recommendation *answer, Error *error) {
    const Question *const question = timeline->question;
    size_t most = 0;
    size_t tested = 0;
    for (size_t arm = 0; arm < question->log->arm_count; arm++) {
        tested += is_tested(timeline, arm);
        most = count_of_arm(timeline, arm) > most ? count_of_arm(timeline, arm) : most;
    }
    Suspects suspects = suspects_start(question, answer, tested);
    timeline->leads = ARENA_NEW(question->arena, double, most);
    timeline->baselines = ARENA_NEW(question->arena, double, most);
    timeline->used = ARENA_NEW(question->arena, uint32_t, most);
    if (!arena_ok(question->arena, error)) {
        return false;
    }
    for (uint32_t arm = 0; arm < question->log->arm_count; arm++) {
        if (is_tested(timeline, arm)) {
            if (!work_is_wanted(error)) {
                return false;
            }
            suspects_weigh(&suspects, arm,
                           evidence_against(timeline, arm, suspects_bar(&suspects, arm)));
        }
    }
    suspects_report(&suspects, describe, timeline, answer);
    return true;
}

bool check_drift(const Question *question, Recommendation *answer, Error *error) {
    const ScheduleLog *const log = question->log;
    size_t count = question->reward_count;
    while (count > 0 && question->rewards[count - 1].round == 0) {
        count--;
    }
    /* With a kernel every round, an arm's rewards are meant to move with its rows. */
    if (count < 2 * (size_t)LEAST_DRIFT_REWARDS || log_row_width(log) > 0) {
        return true;
    }
    Arena *const arena = question->arena;
    Timeline timeline = {
        .question = question,
        .count = count,
        .starts = ARENA_NEW(arena, size_t, log->arm_count + 1),
        .places = ARENA_NEW(arena, uint32_t, count + PLACES_AHEAD),
        .centred = ARENA_NEW(arena, double, count),
        .running = ARENA_NEW(arena, double, count + 1),
        .tasks = ARENA_NEW(arena, TaskTotal, log->task_ids.count),
        .levels = ARENA_NEW(arena, ArmLevel, log->arm_count),
        .changes = ARENA_NEW(arena, uint32_t, log->arm_count),
    };
    if (!arena_ok(arena, error)) {
        return false;
    }
    sort_by_arm(&timeline);
    centre_rewards(&timeline);
    count_shared(&timeline);
    return test_arms(&timeline, answer, error);
}
