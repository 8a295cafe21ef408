#include "common/estimate/answers/truths.h"

#include "common/base/random.h"
#include "common/base/work.h"
#include "common/linalg/wide.h"

enum {
    TASKS_BETWEEN_PAUSES = 1024
};

/* Replaces each draw's chances by 1 for the truth that it draws, and 0 for the other choices. */
static void draw_truths(const SheetTask *task, float *chances) {
    Random random = random_keyed(2, task->task);
    /* With a random start and stride, any two draws are independent. */
    const uint32_t start = (uint32_t)random_bits(&random);
    const uint32_t stride = (uint32_t)random_bits(&random) | 1;
    float left[TRUTH_DRAWS];
    for (uint32_t draw = 0; draw < TRUTH_DRAWS; draw++) {
        left[draw] = (float)((start + draw * stride) >> 8) * 0x1p-24F;
    }
    for (uint32_t place = 0; place < task->choice_count; place++) {
        float *const row = chances + (size_t)place * TRUTH_DRAWS;
        for (size_t draw = 0; draw < TRUTH_DRAWS; draw++) {
            const float before = left[draw];
            left[draw] -= row[draw];
            row[draw] = before >= 0 && left[draw] < 0 ? 1.0F : 0.0F;
        }
    }
}

static float mean_of_draws(const float *draws) {
    float sum = 0;
    for (size_t draw = 0; draw < TRUTH_DRAWS; draw++) {
        sum += draws[draw];
    }
    return sum / TRUTH_DRAWS;
}

WIDE_LOOPS static void add_task(Truths *truths, const SheetTask *task, float *chances) {
    const Sheet *const sheet = &truths->sheet;
    correction_chances(&truths->correction, task, chances);
    for (uint32_t place = 0; place < task->choice_count; place++) {
        truths->chances[task->first_choice + place] =
            mean_of_draws(chances + (size_t)place * TRUTH_DRAWS);
    }
    draw_truths(task, chances);
    for (uint32_t place = 0; place < task->choice_count; place++) {
        const SheetChoice *const choice = &sheet->choices[task->first_choice + place];
        const float *restrict const is_true = chances + (size_t)place * TRUTH_DRAWS;
        for (uint32_t vote = 0; vote < choice->vote_count; vote++) {
            float *restrict const right =
                truths->surplus + (size_t)sheet->voters[choice->first_vote + vote] * TRUTH_DRAWS;
            for (size_t draw = 0; draw < TRUTH_DRAWS; draw++) {
                right[draw] += is_true[draw];
            }
        }
    }
}

bool truths_find(Truths *truths, const VoteList *votes, Arena *arena, Error *error) {
    *truths = (Truths){0};
    const Sheet *const sheet = &truths->sheet;
    if (!sheet_build(&truths->sheet, votes, arena, error) ||
        (sheet->checked_count < sheet->task_count &&
         !correction_fit(&truths->correction, sheet, arena, error))) {
        return false;
    }
    truths->chances = ARENA_NEW(arena, float, sheet->choice_count);
    truths->surplus = ARENA_NEW(arena, float, sheet->voter_count *TRUTH_DRAWS);
    float *const chances = ARENA_NEW(arena, float, sheet->most_choices *TRUTH_DRAWS);
    if (!arena_ok(arena, error)) {
        return false;
    }
    for (size_t index = 0; index < sheet->task_count; index++) {
        const SheetTask *const task = &sheet->tasks[index];
        if (task->truth != NO_INDEX) {
            truths->chances[task->truth] = 1;
        } else {
            add_task(truths, task, chances);
        }
        if (index % TASKS_BETWEEN_PAUSES == 0 && !work_is_wanted(error)) {
            return false;
        }
    }
    for (size_t voter = 0; voter < sheet->voter_count; voter++) {
        float *const surplus = truths->surplus + voter * TRUTH_DRAWS;
        const float mean = mean_of_draws(surplus);
        for (size_t draw = 0; draw < TRUTH_DRAWS; draw++) {
            surplus[draw] -= mean;
        }
    }
    return true;
}
