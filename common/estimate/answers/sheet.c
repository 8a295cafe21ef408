#include "common/estimate/answers/sheet.h"

#include "common/estimate/answers/constants.h"

/* The votes' places in the list, by task. `starts` has one a task and one more. */
static void group_by_task(const VoteList *list, uint32_t *starts, uint32_t *order) {
    for (size_t index = 0; index < list->count; index++) {
        starts[list->votes[index].task]++;
    }
    for (size_t task = 1; task <= list->task_count; task++) {
        starts[task] += starts[task - 1];
    }
    for (size_t index = list->count; index-- > 0;) {
        order[--starts[list->votes[index].task]] = (uint32_t)index;
    }
}

static void number_voters(Sheet *sheet, const VoteList *list, uint32_t *voter_of_arm) {
    for (size_t index = 0; index < list->count; index++) {
        voter_of_arm[list->votes[index].arm]++;
    }
    for (uint32_t arm = 0; arm < list->arm_count; arm++) {
        if (voter_of_arm[arm] > 0) {
            sheet->arm_of_voter[sheet->voter_count] = arm;
            sheet->votes_of_voter[sheet->voter_count] = voter_of_arm[arm];
            voter_of_arm[arm] = (uint32_t)sheet->voter_count++;
        }
    }
}

typedef struct {
    const VoteList *list;
    uint32_t *voter_of_arm;
    uint32_t *latest_choice; /* by label, from 1 */
    uint32_t *tasks_of_label;
    size_t labels_seen;
} SheetBuilder;

static void add_task(Sheet *sheet, SheetBuilder *builder, uint32_t task, const uint32_t *order,
                     uint32_t count) {
    const Vote *const votes = builder->list->votes;
    const uint32_t first = (uint32_t)sheet->choice_count;
    for (uint32_t place = 0; place < count; place++) {
        const uint32_t label = votes[order[place]].label;
        if (builder->latest_choice[label] <= first) {
            sheet->choices[sheet->choice_count++].label = label;
            builder->latest_choice[label] = (uint32_t)sheet->choice_count;
            builder->labels_seen += builder->tasks_of_label[label]++ == 0;
        }
        sheet->choice_of_vote[order[place]] = builder->latest_choice[label] - 1;
        sheet->choices[builder->latest_choice[label] - 1].vote_count++;
    }
    sheet->choices[sheet->choice_count++].label = NO_INDEX;
    for (SheetChoice *choice = sheet->choices + first;
         choice < sheet->choices + sheet->choice_count; choice++) {
        sheet->vote_count += choice->vote_count;
        choice->first_vote = (uint32_t)sheet->vote_count;
    }
    for (uint32_t place = count; place-- > 0;) {
        SheetChoice *const choice = &sheet->choices[sheet->choice_of_vote[order[place]]];
        sheet->voters[--choice->first_vote] = builder->voter_of_arm[votes[order[place]].arm];
    }
    const uint32_t gold = builder->list->gold == NULL ? NO_INDEX : builder->list->gold[task];
    const uint32_t truth = gold == NO_INDEX ? NO_INDEX
                           : builder->latest_choice[gold] > first
                               ? builder->latest_choice[gold] - 1
                               : (uint32_t)sheet->choice_count - 1;
    if (sheet->choice_count - first > sheet->most_choices) {
        sheet->most_choices = sheet->choice_count - first;
    }
    sheet->checked_count += truth != NO_INDEX;
    sheet->tasks[sheet->task_count++] =
        (SheetTask){task, first, (uint32_t)sheet->choice_count - first, count, truth};
}

/* A label is a class if it was said on a fair share of the tasks. `class_of_label` is all 0. */
static void find_classes(Sheet *sheet, const SheetBuilder *builder, uint32_t *class_of_label) {
    const size_t said = sheet->choice_count - sheet->task_count;
    for (SheetChoice *choice = sheet->choices; choice < sheet->choices + sheet->choice_count;
         choice++) {
        const size_t tasks = choice->label == NO_INDEX ? 0 : builder->tasks_of_label[choice->label];
        if (tasks > 1 && tasks * MOST_CLASSES >= said && class_of_label[choice->label] == 0) {
            class_of_label[choice->label] = (uint32_t)++sheet->class_count;
        }
    }
    for (SheetChoice *choice = sheet->choices; choice < sheet->choices + sheet->choice_count;
         choice++) {
        const uint32_t class = choice->label == NO_INDEX ? 0 : class_of_label[choice->label];
        choice->class = class == 0 ? (uint32_t)sheet->class_count : class - 1;
    }
    sheet->rare_count = builder->labels_seen - sheet->class_count + 1;
}

bool sheet_build(Sheet *sheet, const VoteList *list, Arena *arena, Error *error) {
    const size_t most_tasks = list->task_count < list->count ? list->task_count : list->count;
    *sheet = (Sheet){.tasks = ARENA_NEW(arena, SheetTask, most_tasks),
                     .choices = ARENA_NEW(arena, SheetChoice, list->count + most_tasks),
                     .arm_of_voter = ARENA_NEW(arena, uint32_t, list->arm_count),
                     .votes_of_voter = ARENA_NEW(arena, uint32_t, list->arm_count),
                     .voters = ARENA_NEW(arena, uint32_t, list->count),
                     .choice_of_vote = ARENA_NEW(arena, uint32_t, list->count)};
    Arena scratch = {0};
    SheetBuilder builder = {list, ARENA_NEW(&scratch, uint32_t, list->arm_count),
                            ARENA_NEW(&scratch, uint32_t, list->label_count),
                            ARENA_NEW(&scratch, uint32_t, list->label_count), 0};
    uint32_t *const class_of_label = ARENA_NEW(&scratch, uint32_t, list->label_count);
    uint32_t *const starts = ARENA_NEW(&scratch, uint32_t, list->task_count + 1);
    uint32_t *const order = ARENA_NEW(&scratch, uint32_t, list->count);
    const bool ok = arena_ok(arena, error) && arena_ok(&scratch, error);
    if (ok) {
        group_by_task(list, starts, order);
        number_voters(sheet, list, builder.voter_of_arm);
        for (uint32_t task = 0; task < list->task_count; task++) {
            if (starts[task + 1] > starts[task]) {
                add_task(sheet, &builder, task, order + starts[task],
                         starts[task + 1] - starts[task]);
            }
        }
        find_classes(sheet, &builder, class_of_label);
    }
    arena_free(&scratch);
    return ok;
}
