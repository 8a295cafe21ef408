#include "common/estimate/answers/grading.h"

#include <math.h>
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

static bool count_by_group(Grading *grading, const GroupList *groups, Arena *arena, Error *error) {
    const Sheet *const sheet = &grading->truths.sheet;
    grading->of_groups = ARENA_NEW(arena, CheckCount, groups->count);
    grading->doubts = ARENA_NEW(arena, double, sheet->voter_count);
    uint32_t *const unchecked = ARENA_NEW(arena, uint32_t, sheet->voter_count);
    if (!arena_ok(arena, error)) {
        return false;
    }
    for (const SheetTask *task = sheet->tasks; task < sheet->tasks + sheet->task_count; task++) {
        const uint32_t group = groups->of_tasks[task->task];
        if (group != NO_INDEX) {
            grading->of_groups[group].tasks++;
            grading->of_groups[group].checked += task->truth != NO_INDEX;
        }
        for (size_t place = 0; task->truth == NO_INDEX && place < task->choice_count; place++) {
            const SheetChoice *const choice = &sheet->choices[task->first_choice + place];
            const double chance = grading->truths.chances[task->first_choice + place];
            for (uint32_t vote = 0; vote < choice->vote_count; vote++) {
                const uint32_t voter = sheet->voters[choice->first_vote + vote];
                grading->doubts[voter] +=
                    (chance * (1 - chance) - grading->doubts[voter]) / ++unchecked[voter];
            }
        }
    }
    return true;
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
    list->settled = NULL;
    *grading = found;
    return all->groups.count == 0 || count_by_group(found, &all->groups, arena, error);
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

CheckCount grading_count(const Grading *grading, const uint32_t *groups, size_t group_count) {
    CheckCount sum = {0};
    for (size_t index = 0; index < group_count && groups[index] != NO_INDEX; index++) {
        sum.tasks += grading->of_groups[groups[index]].tasks;
        sum.checked += grading->of_groups[groups[index]].checked;
    }
    const Sheet *const sheet = &grading->truths.sheet;
    return sum.tasks > 0 ? sum : (CheckCount){sheet->task_count, sheet->checked_count};
}

double grading_group_openness(const Grading *grading, const uint32_t *groups, size_t group_count) {
    double sum = 0;
    for (size_t index = 0; grading_has_doubt(grading) && index < group_count; index++) {
        const CheckCount count = grading_count(grading, &groups[index], 1);
        sum += pow((1 - (double)count.checked / (double)count.tasks) / (double)group_count, 2);
    }
    return sum;
}

double grading_group_variance(const Grading *grading, uint32_t arm, double openness) {
    return openness > 0 && grading->doubts != NULL && grading->voter_of_arm[arm] != NO_INDEX
               ? openness * pow(GROUP_DOUBT * grading->doubts[grading->voter_of_arm[arm]], 2)
               : 0;
}
