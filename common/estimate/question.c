/* From a query to a question: which rewards count, which arms may be picked, and at what cost. */
#include "common/estimate/estimator.h"
#include "common/estimate/other_tasks.h"

#include <string.h>

static bool round_counts(const ScheduleLog *log, const Query *query, uint32_t round) {
    return round >= query->since && (!query->has_through || round <= query->through) &&
           (!query->omits_voided || !log->rounds[round - 1].voided);
}

/* `counted` shares the items of `all` until one in their midst has been left out. */
static void count_item(const RewardList *all, size_t index, RewardList *counted, Arena *arena) {
    if (counted->items == all->items && counted->count < index) {
        CountedReward *const own =
            arena->failed ? NULL : ARENA_NEW(arena, CountedReward, all->count);
        if (own == NULL) {
            return;
        }
        counted->items = memcpy(own, all->items, counted->count * sizeof *own);
    }
    if (counted->items != all->items) {
        counted->items[counted->count] = all->items[index];
    }
    counted->count++;
}

/* Leaves out an observation whose pair has a round's reward, which is the same score told twice. */
static void add_observations(const ScheduleLog *log, const RewardList *all, size_t first,
                             RewardList *counted, Arena *arena) {
    bool *const is_counted = ARENA_NEW(arena, bool, log->round_count + 1);
    uint32_t *const last_task_of_arm = ARENA_NEW(arena, uint32_t, log->arm_count); /* from 1 */
    if (is_counted == NULL || last_task_of_arm == NULL) {
        return;
    }
    for (size_t index = 0; index < counted->count; index++) {
        is_counted[counted->items[index].round] = true;
    }
    const CountedReward *const observed = all->items;
    for (size_t index = first; index < all->count; index++) {
        const uint32_t task = observed[index].task;
        if (task < log->task_ids.count && (index == first || task != observed[index - 1].task)) {
            for (uint32_t round = log->last_round_of_task[task]; round != 0;
                 round = log->rounds[round - 1].previous_of_task) {
                if (is_counted[round]) {
                    last_task_of_arm[log->rounds[round - 1].arm] = task + 1;
                }
            }
        }
        if (last_task_of_arm[observed[index].arm] != task + 1) {
            count_item(all, index, counted, arena);
        }
    }
}

static RewardList count_rewards(const Question *question) {
    const ScheduleLog *const log = question->log;
    const Query *const query = question->query;
    const RewardList *const all = question->all_rewards;
    const size_t of_rounds = rewards_of_rounds(all->items, all->count);
    const bool counts_every_round = (log->voided_count == 0 || !query->omits_voided) &&
                                    query->since == 0 && !query->has_through;
    RewardList counted = {all->items, counts_every_round ? of_rounds : 0,
                          .task_numbers = all->task_numbers};
    for (size_t index = counted.count; index < of_rounds; index++) {
        if (round_counts(log, query, all->items[index].round)) {
            count_item(all, index, &counted, question->arena);
        }
    }
    const size_t settled = all->settled == NULL ? 0 : all->settled->count;
    if (settled > 0 && counted.count >= settled &&
        counted.items[settled - 1].round == all->items[settled - 1].round) {
        counted.settled = all->settled;
    }
    if (of_rounds < all->count && query_counts_observations(query)) {
        add_observations(log, all, of_rounds, &counted, question->arena);
    }
    return counted;
}

static bool find_costs(Question *question, Error *error) {
    const Query *const query = question->query;
    question->prices = query->prices != NULL ? query->prices : question->log->prices;
    question->price_weight =
        query->has_price_weight ? query->price_weight : question->log->settings.price_weight;
    if (question->prices == NULL || question->price_weight == 0) {
        return true;
    }
    double *const cost = ARENA_NEW(question->arena, double, question->log->arm_count);
    for (size_t arm = 0; cost != NULL && arm < question->log->arm_count; arm++) {
        cost[arm] = question->price_weight * question->prices[arm];
    }
    question->cost = cost;
    return arena_ok(question->arena, error);
}

bool question_admits(const Question *question, size_t arm) {
    const Query *const query = question->query;
    const bool limits_price = query->max_price > 0 && question->prices != NULL;
    return (query->include_retired || !question->log->arms[arm].retired) &&
           (query->excluded == NULL || !query->excluded[arm]) &&
           (!limits_price || question->prices[arm] <= query->max_price);
}

static bool find_eligible(Question *question, Error *error) {
    const ScheduleLog *const log = question->log;
    const Query *const query = question->query;
    bool *const eligible = ARENA_NEW(question->arena, bool, log->arm_count);
    if (!arena_ok(question->arena, error)) {
        return false;
    }
    size_t count = 0;
    size_t unscored = 0;
    for (size_t arm = 0; arm < log->arm_count; arm++) {
        eligible[arm] =
            question_admits(question, arm) && !failures_of(&question->failures, arm).is_ruled_out;
        count += eligible[arm];
        unscored += eligible[arm] && failures_of(&question->failures, arm).has_no_score;
    }
    question->eligible = eligible;
    question->eligible_count = count;
    question->select = query->select < count - unscored ? query->select : count - unscored;
    return true;
}

/* A chance of being right is seldom near 0 or 1, but the score that it stands for is one of them.
 * The copy borrows all from the log. */
static const ScheduleLog *with_range_of_grades(const ScheduleLog *log, Moments graded,
                                               Arena *arena) {
    const bool fits = !log->settings.has_reward_range && graded.lowest >= 0 && graded.highest <= 1;
    ScheduleLog *const copy = fits ? ARENA_NEW(arena, ScheduleLog, 1) : NULL;
    if (copy == NULL) {
        return log;
    }
    *copy = *log;
    copy->settings.has_reward_range = true;
    copy->settings.reward_range[0] = 0;
    copy->settings.reward_range[1] = 1;
    return copy;
}

bool question_has_groups(const Question *question) {
    const GroupList *const groups = &question->all_rewards->groups;
    for (size_t index = 0; groups->count > 0 && index < question->reward_count; index++) {
        if (group_of(groups, &question->rewards[index]) != NO_INDEX) {
            return true;
        }
    }
    return false;
}

bool question_start(Question *question, const ScheduleLog *log, const RewardList *all,
                    const Query *query, Arena *arena, Error *error) {
    Statistics *const statistics = ARENA_NEW(arena, Statistics, 1);
    RewardList *const own = ARENA_NEW(arena, RewardList, 1);
    if (own != NULL && all->other_count > 0 && query->estimator == ESTIMATOR_BAYES) {
        log = other_tasks_join_prior(log, all, arena);
        /* So that a question that is made from this one does not take them in again. */
        *own = *all;
        own->other_count = 0;
        all = own;
    }
    *question = (Question){.log = log,
                           .query = query,
                           .all_rewards = all,
                           .statistics = statistics,
                           .sign = goal_sign(log->settings.goal),
                           .arena = arena};
    if (!arena_ok(arena, error)) {
        return false;
    }
    RewardList counted = count_rewards(question);
    if (!arena_ok(arena, error) ||
        !grading_score(&question->grading, log, all, &counted, arena, error) ||
        !statistics_gather(statistics, log, &counted, arena, error)) {
        return false;
    }
    if (reward_is_failure(statistics->extremes.lowest[0]) &&
        (!failures_score(&question->failures, log, query, &counted, arena, error) ||
         !statistics_gather(statistics, log, &counted, arena, error))) {
        return false;
    }
    if (grading_has_doubt(question->grading)) {
        question->log = with_range_of_grades(log, statistics_overall(statistics), arena);
    }
    question->rewards = counted.items;
    question->reward_count = counted.count;
    question->task_numbers = counted.task_numbers;
    return find_costs(question, error) && find_eligible(question, error);
}

bool question_vary(Question *question, const Question *from, const Query *query, Arena *arena,
                   Error *error) {
    if (query->omits_voided != from->query->omits_voided) {
        return question_start(question, from->log, from->all_rewards, query, arena, error);
    }
    *question = *from;
    question->query = query;
    question->arena = arena;
    question->cost = NULL;
    return find_costs(question, error) && find_eligible(question, error);
}
