/* Each reward is set against a baseline: how the other arms did on its task or, without shared
 * tasks, in the rounds just before it. So tasks that get harder for all are no drift.
 *
 * Every pass is in order of time, since going arm by arm would miss the cache at each reward. */
#include "common/base/work.h"
#include "common/estimate/findings/change_point.h"
#include "common/estimate/findings/checks.h"
#include "common/estimate/findings/suspects.h"

#include <math.h>

_Static_assert((int)MOST_WINSORISED < (int)KEPT_EXTREMES, "the limits are among the extremes");

/* Leads are counted in whole steps, so many to the widest span of an arm's rewards. Rounding is
 * then not taken for a change, and they take half the memory. */
static const double STEPS_IN_SPAN = 1 << 28;

typedef struct {
    double sum;
    uint32_t count;
    uint32_t last_arm;
} Total;

typedef struct {
    double level;  /* its mean */
    uint32_t end;  /* of its series so far */
    uint32_t free; /* the place after its last reward so far */
} Track;

typedef struct {
    const Question *question;
    size_t count; /* the rewards of rounds, which come first */
    double low;   /* with `high`, the limits of the winsorised rewards */
    double high;
    double steps_in_unit;
    /* Both NULL where no task is shared. */
    Total *tasks;     /* of the centred rewards */
    uint32_t *alone;  /* one an arm: its rewards that share no task */
    Track *tracks;    /* one an arm */
    uint32_t *starts; /* likewise, and one more: its part of the next three */
    /* Of the rewards that have a baseline, by arm and then by round. All after the leads is only
     * found once some arm's leads have changed. */
    int32_t *leads;
    int32_t *baselines;
    uint32_t *places;  /* in the question's rewards */
    uint32_t *changes; /* one an arm: the place of its first reward after the change */
    Total *groups;     /* scratch space: one a group, and one for the tasks without */
} Timeline;

static inline double winsorised(const Timeline *timeline, double reward) {
    const double capped = reward < timeline->high ? reward : timeline->high;
    return capped > timeline->low ? capped : timeline->low;
}

static inline double centred(const Timeline *timeline, const CountedReward *reward) {
    return winsorised(timeline, reward->reward) - timeline->tracks[reward->arm].level;
}

/* The question's statistics serve, unless they hold observations or a wild reward. */
static const Moments *summarise_arms(const Timeline *timeline) {
    const Question *const question = timeline->question;
    const Statistics *const statistics = question->statistics;
    const double span = timeline->high - timeline->low;
    if (timeline->count == statistics->count &&
        statistics->extremes.highest[0] <= timeline->high + span &&
        statistics->extremes.lowest[0] >= timeline->low - span) {
        return statistics->arms;
    }
    Moments *const arms = ARENA_NEW(question->arena, Moments, question->log->arm_count);
    if (arms != NULL) {
        for (size_t place = 0; place < timeline->count; place++) {
            const CountedReward *const each = &question->rewards[place];
            moments_add(&arms[each->arm], winsorised(timeline, each->reward));
        }
        moments_end(arms, question->log->arm_count);
    }
    return arms;
}

static void start_tracks(Timeline *timeline, const Moments *arms) {
    double span = 1e-290;
    for (size_t arm = 0; arm < timeline->question->log->arm_count; arm++) {
        const double own =
            winsorised(timeline, arms[arm].highest) - winsorised(timeline, arms[arm].lowest);
        span = own > span ? own : span;
        timeline->starts[arm + 1] = timeline->starts[arm] + (uint32_t)arms[arm].count;
        timeline->tracks[arm].level = winsorised(timeline, arms[arm].mean);
    }
    timeline->steps_in_unit = STEPS_IN_SPAN / span;
}

static size_t count_of_arm(const Timeline *timeline, size_t arm) {
    return timeline->starts[arm + 1] - timeline->starts[arm];
}

static void total_tasks(Timeline timeline) {
    const CountedReward *const rewards = timeline.question->rewards;
    for (const CountedReward *each = rewards; each < rewards + timeline.count; each++) {
        if (each->task == NO_INDEX) {
            timeline.alone[each->arm]++;
        } else {
            Total *const task = &timeline.tasks[each->task];
            *task = (Total){task->sum + centred(&timeline, each), task->count + 1, each->arm};
        }
    }
    for (size_t task = 0; task < timeline.question->log->task_ids.count; task++) {
        timeline.alone[timeline.tasks[task].last_arm] += timeline.tasks[task].count == 1;
    }
}

static inline bool is_by_task(const Timeline *timeline, uint32_t arm) {
    return timeline->alone != NULL &&
           2 * (size_t)timeline->alone[arm] <= count_of_arm(timeline, arm);
}

static inline Total others_on_task(const Timeline *timeline, uint32_t task, double own) {
    return task == NO_INDEX
               ? (Total){0}
               : (Total){timeline->tasks[task].sum - own, .count = timeline->tasks[task].count - 1};
}

/* A baseline in time goes back no further than the arm's last reward, so no two of its overlap.
 * The timeline is a copy, which the compiler knows that no store changes. */
static void find_series(Timeline timeline) {
    const CountedReward *const rewards = timeline.question->rewards;
    for (size_t arm = 0; arm < timeline.question->log->arm_count; arm++) {
        timeline.tracks[arm].end = timeline.starts[arm];
        timeline.tracks[arm].free = 0;
    }
    double sums_before[NEARBY_REWARDS + 1] = {0}; /* each of the last places, in a ring */
    double sum = 0;
    for (uint32_t place = 0; place < timeline.count; place++) {
        const uint32_t arm = rewards[place].arm;
        Track *const track = &timeline.tracks[arm];
        const double own = centred(&timeline, &rewards[place]);
        const uint32_t gap = place - track->free;
        const uint32_t nearby = gap < NEARBY_REWARDS ? gap : NEARBY_REWARDS;
        sums_before[place % (NEARBY_REWARDS + 1)] = sum;
        const Total others =
            is_by_task(&timeline, arm)
                ? others_on_task(&timeline, rewards[place].task, own)
                : (Total){sum - sums_before[(place - nearby) % (NEARBY_REWARDS + 1)],
                          .count = nearby};
        sum += own;
        track->free = place + 1;
        if (others.count == 0) {
            continue;
        }
        const double baseline = others.sum / others.count;
        const uint32_t index = track->end++;
        timeline.leads[index] = (int32_t)((own - baseline) * timeline.steps_in_unit);
        if (timeline.places != NULL) {
            timeline.baselines[index] = (int32_t)(baseline * timeline.steps_in_unit);
            timeline.places[index] = place;
        }
    }
}

static Total *group_at(const Timeline *timeline, size_t index) {
    const Question *const question = timeline->question;
    const GroupList *const list = &question->all_rewards->groups;
    const uint32_t group = group_of(list, &question->rewards[timeline->places[index]]);
    return &timeline->groups[group == NO_INDEX ? list->count : group];
}

/* An arm may suit some groups more than others, and those may come at other times. So where it has
 * enough values in a group to pass for a change, their mean is taken off. */
static void level_groups(const Timeline *timeline, uint32_t arm, int32_t *values) {
    for (size_t index = timeline->starts[arm]; index < timeline->tracks[arm].end; index++) {
        *group_at(timeline, index) = (Total){0};
    }
    for (size_t index = timeline->starts[arm]; index < timeline->tracks[arm].end; index++) {
        group_at(timeline, index)->sum += values[index];
        group_at(timeline, index)->count++;
    }
    for (size_t index = timeline->starts[arm]; index < timeline->tracks[arm].end; index++) {
        const Total *const group = group_at(timeline, index);
        values[index] -=
            group->count >= LEAST_DRIFT_REWARDS ? (int32_t)(group->sum / group->count) : 0;
    }
}

static void describe(const void *context, const ArmList *arms, const char *others,
                     Recommendation *answer) {
    const Timeline *const timeline = context;
    const CountedReward *const rewards = timeline->question->rewards;
    const uint32_t arm = arms->arms[0];
    Moments sides[2] = {0};
    for (size_t place = 0; place < timeline->count; place++) {
        if (rewards[place].arm == arm) {
            moments_add(&sides[place >= timeline->changes[arm]], rewards[place].reward);
        }
    }
    moments_end(sides, 2);
    const uint32_t round = rewards[timeline->changes[arm]].round;
    add_finding(answer, FINDING_DRIFT, arms->arms, arms->count,
                "Arm '%s' changed around trial %u, in a way that the other arms did not: its %zu "
                "scores before average %.4g, and its %zu since %.4g. This answer mixes the two.%s",
                arm_id(timeline->question, arm), round, sides[0].count, sides[0].mean,
                sides[1].count, sides[1].mean, others);
    finding_set_round(answer, round);
}

static bool is_tested(const Timeline *timeline, size_t arm) {
    return timeline->question->eligible[arm] &&
           count_of_arm(timeline, arm) >= 2 * (size_t)LEAST_DRIFT_REWARDS;
}

static bool test_arms(const Timeline *timeline, Suspects *suspects, Error *error) {
    find_series(*timeline);
    suspects->count = 0;
    for (uint32_t arm = 0; arm < timeline->question->log->arm_count; arm++) {
        if (!is_tested(timeline, arm)) {
            continue;
        }
        if (!work_is_wanted(error)) {
            return false;
        }
        const size_t start = timeline->starts[arm];
        const bool has_baselines = timeline->places != NULL;
        if (has_baselines && timeline->question->all_rewards->groups.count > 0) {
            level_groups(timeline, arm, timeline->leads);
            level_groups(timeline, arm, timeline->baselines);
        }
        const ChangePoint change = change_point_find(
            timeline->leads + start, has_baselines ? timeline->baselines + start : NULL,
            timeline->tracks[arm].end - start, suspects_bar(suspects, arm));
        suspects_weigh(suspects, arm, change.evidence);
        if (has_baselines) {
            timeline->changes[arm] = timeline->places[start + change.before];
        }
    }
    return true;
}

/* First whether any arm's leads changed at all, and only then whether baselines or groups explain
 * it. */
static bool report_changes(Timeline *timeline, Recommendation *answer, Error *error) {
    const Question *const question = timeline->question;
    size_t tested = 0;
    for (size_t arm = 0; arm < question->log->arm_count; arm++) {
        tested += is_tested(timeline, arm);
    }
    Suspects suspects = suspects_start(question, answer, tested);
    if (!arena_ok(question->arena, error) || !test_arms(timeline, &suspects, error)) {
        return false;
    }
    if (suspects.count == 0) {
        return true;
    }
    timeline->baselines = ARENA_NEW(question->arena, int32_t, timeline->count);
    timeline->places = ARENA_NEW(question->arena, uint32_t, timeline->count);
    timeline->groups = ARENA_NEW(question->arena, Total, question->all_rewards->groups.count + 1);
    timeline->changes = ARENA_NEW(question->arena, uint32_t, question->log->arm_count);
    if (!arena_ok(question->arena, error) || !test_arms(timeline, &suspects, error)) {
        return false;
    }
    suspects_report(&suspects, describe, timeline, answer);
    return true;
}

bool check_drift(const Question *question, Recommendation *answer, Error *error) {
    const ScheduleLog *const log = question->log;
    const Statistics *const statistics = question->statistics;
    const size_t count = answer->feedback - answer->observations;
    /* With a kernel every round, an arm's rewards are meant to move with its rows. */
    if (count < 2 * (size_t)LEAST_DRIFT_REWARDS || log_row_width(log) > 0) {
        return true;
    }
    Arena *const arena = question->arena;
    Timeline timeline = {
        .question = question,
        .count = count,
        .low = statistics->extremes.lowest[winsorised_count(statistics->count)],
        .high = statistics->extremes.highest[winsorised_count(statistics->count)],
        .tracks = ARENA_NEW(arena, Track, log->arm_count),
        .starts = ARENA_NEW(arena, uint32_t, log->arm_count + 1),
        .leads = ARENA_NEW(arena, int32_t, count),
    };
    if (statistics->may_share_tasks) {
        timeline.tasks = ARENA_NEW(arena, Total, log->task_ids.count);
        timeline.alone = ARENA_NEW(arena, uint32_t, log->arm_count);
    }
    const Moments *const arms = summarise_arms(&timeline);
    if (!arena_ok(arena, error)) {
        return false;
    }
    start_tracks(&timeline, arms);
    if (timeline.tasks != NULL) {
        total_tasks(timeline);
    }
    return report_changes(&timeline, answer, error);
}
