#include "common/estimate/answers/labelling.h"

#include "common/estimate/answers/next_checks.h"
#include "common/estimate/model/bayes.h"
#include "common/estimate/recommend.h"
#include "common/estimate/verdict/bar.h"

#include <stdlib.h>

/* Every arm keeps this much of a stake, by its estimate, so that the order goes on past those that
 * no draw favours. */
static const double LEAST_STAKE = 1e-3;

static TaskLabel label_of(const Truths *truths, const SheetTask *task, const uint32_t *gold) {
    if (task->truth != NO_INDEX) {
        return (TaskLabel){task->task, gold[task->task], 1, true};
    }
    uint32_t best = task->first_choice;
    for (uint32_t index = best; index + 1 < task->first_choice + task->choice_count; index++) {
        best = truths->chances[index] > truths->chances[best] ? index : best;
    }
    return (TaskLabel){task->task, truths->sheet.choices[best].label, truths->chances[best], false};
}

bool labels_find(const ScheduleLog *log, const RewardList *rewards, const Query *query,
                 TaskLabels *labels, Arena *arena, Error *error) {
    *labels = (TaskLabels){0};
    Question question;
    if (!query_check(log, query, error) ||
        !question_start(&question, log, rewards, query, arena, error)) {
        return false;
    }
    if (question.grading == NULL) {
        return true;
    }
    const Truths *const truths = &question.grading->truths;
    labels->items = ARENA_NEW(arena, TaskLabel, truths->sheet.task_count);
    for (; labels->items != NULL && labels->count < truths->sheet.task_count; labels->count++) {
        labels->items[labels->count] =
            label_of(truths, &truths->sheet.tasks[labels->count], rewards->gold);
    }
    return arena_ok(arena, error);
}

static TaskCheck check_of(const Truths *truths, const SheetTask *task, Arena *arena) {
    TaskCheck check = {task->task, 0, ARENA_NEW(arena, SaidAnswer, task->choice_count)};
    for (; check.answers != NULL && check.answer_count + 1 < task->choice_count;
         check.answer_count++) {
        const size_t index = task->first_choice + check.answer_count;
        const SheetChoice *const choice = &truths->sheet.choices[index];
        size_t place = check.answer_count;
        for (; place > 0 && check.answers[place - 1].arm_count < choice->vote_count; place--) {
            check.answers[place] = check.answers[place - 1];
        }
        check.answers[place] =
            (SaidAnswer){choice->label, choice->vote_count, truths->chances[index]};
    }
    return check;
}

static bool find_stakes(const Question *question, double *stakes, Error *error) {
    Recommendation answer = recommendation_empty();
    const bool ok = (!question->query->has_threshold || bar_start(question, &answer.bar, error)) &&
                    (question->select == 0 || bayes_recommend(question, &answer, error));
    for (size_t place = 0; ok && place < answer.ranking_count; place++) {
        const RankedArm *const row = &answer.ranking[place];
        stakes[row->arm] = doubt_of(row->probability_selected) +
                           doubt_of(row->probability_good_enough) +
                           LEAST_STAKE / (double)(place + 1);
    }
    for (size_t arm = 0; ok && arm < answer.bar.arm_count; arm++) {
        stakes[arm] = doubt_of(answer.bar.arms[arm].risk);
    }
    recommendation_free(&answer);
    return ok;
}

/* One a task of the sheet: whether it lies outside the groups that are asked about. */
static const bool *find_tasks_aside(const Question *question) {
    const Query *const query = question->query;
    const GroupList *const groups = &question->all_rewards->groups;
    const Sheet *const sheet = &question->grading->truths.sheet;
    bool *const is_aside = ARENA_NEW(question->arena, bool, sheet->task_count);
    bool *const is_named = ARENA_NEW(question->arena, bool, groups->count);
    if (is_aside == NULL || is_named == NULL || query->group_count == 0 || groups->count == 0) {
        return is_aside;
    }
    for (size_t index = 0; index < query->group_count && query->groups[index] != NO_INDEX;
         index++) {
        is_named[query->groups[index]] = true;
    }
    for (size_t index = 0; index < sheet->task_count; index++) {
        const uint32_t group = groups->of_tasks[sheet->tasks[index].task];
        is_aside[index] = group == NO_INDEX || !is_named[group];
    }
    return is_aside;
}

bool checks_find(const ScheduleLog *log, const RewardList *rewards, const Query *query,
                 size_t count, TaskChecks *checks, Arena *arena, Error *error) {
    *checks = (TaskChecks){0};
    Query asked = *query;
    asked.top = query->select + (size_t)4 * CHECKED_CONTENDERS;
    asked.skips_checks = true;
    Question question;
    if (!query_check(log, &asked, error) ||
        !question_start(&question, log, rewards, &asked, arena, error)) {
        return false;
    }
    if (!grading_has_doubt(question.grading)) {
        return true;
    }
    const Truths *const truths = &question.grading->truths;
    count = count < truths->sheet.task_count ? count : truths->sheet.task_count;
    double *const stakes = ARENA_NEW(arena, double, log->arm_count);
    uint32_t *const tasks = ARENA_NEW(arena, uint32_t, count);
    const bool *const is_aside = find_tasks_aside(&question);
    checks->items = ARENA_NEW(arena, TaskCheck, count);
    if (!arena_ok(arena, error) || !find_stakes(&question, stakes, error) ||
        !next_checks(truths, stakes, !query->has_threshold, is_aside, tasks, &count, error)) {
        return false;
    }
    for (; checks->count < count; checks->count++) {
        checks->items[checks->count] =
            check_of(truths, &truths->sheet.tasks[tasks[checks->count]], arena);
    }
    return arena_ok(arena, error);
}
