#include "common/estimate/answers/grading.h"

#include <string.h>

static bool find_truths(Grading *grading, const ScheduleLog *log, const RewardList *all,
                        const RewardList *list, size_t count, Arena *arena, Error *error) {
    Arena scratch = {0};
    Vote *const votes = ARENA_NEW(&scratch, Vote, count);
    bool ok = arena_ok(&scratch, error);
    for (size_t index = 0, vote = 0; ok && index < list->count; index++) {
        const CountedReward *const item = &list->items[index];
        if (reward_is_answer(item->reward)) {
            votes[vote++] = (Vote){item->arm, item->task, reward_label(item->reward)};
        }
    }
    const VoteList given = {votes,    count, log->arm_count, list->task_numbers, all->label_count,
                            all->gold};
    ok = ok && truths_find(&grading->truths, &given, arena, error);
    arena_free(&scratch);
    return ok;
}

bool grading_score(const Grading **grading, const ScheduleLog *log, const RewardList *all,
                   RewardList *list, Arena *arena, Error *error) {
    *grading = NULL;
    size_t count = 0;
    for (size_t index = 0; all->label_count > 0 && index < list->count; index++) {
        count += reward_is_answer(list->items[index].reward);
    }
    if (count == 0) {
        return true;
    }
    Grading *const found = ARENA_NEW(arena, Grading, 1);
    uint32_t *const voter_of_arm = ARENA_NEW(arena, uint32_t, log->arm_count);
    CountedReward *const items = ARENA_NEW(arena, CountedReward, list->count);
    if (!arena_ok(arena, error) || !find_truths(found, log, all, list, count, arena, error)) {
        return false;
    }
    memset(voter_of_arm, 0xFF, log->arm_count * sizeof *voter_of_arm);
    for (uint32_t voter = 0; voter < found->truths.sheet.voter_count; voter++) {
        voter_of_arm[found->truths.sheet.arm_of_voter[voter]] = voter;
    }
    for (size_t index = 0, vote = 0; index < list->count; index++) {
        items[index] = list->items[index];
        if (reward_is_answer(items[index].reward)) {
            items[index].reward = truths_chance_of_vote(&found->truths, vote++);
        }
    }
    found->voter_of_arm = voter_of_arm;
    list->items = items;
    *grading = found;
    return true;
}

bool grading_loadings(const Grading *grading, uint32_t arm, const Statistics *statistics,
                      double loadings[static TRUTH_DRAWS]) {
    if (!grading_has_doubt(grading) || grading->voter_of_arm[arm] == NO_INDEX) {
        return false;
    }
    const float *const surplus =
        grading->truths.surplus + (size_t)grading->voter_of_arm[arm] * TRUTH_DRAWS;
    const double scale = 1 / (sqrt(TRUTH_DRAWS) * (double)statistics->arms[arm].count);
    for (size_t draw = 0; draw < TRUTH_DRAWS; draw++) {
        loadings[draw] = scale * surplus[draw];
    }
    return true;
}
