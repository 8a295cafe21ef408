/* A check is worth the variance that it takes out of the contenders' accuracies, less their common
 * part. It does so directly, and by what it teaches of tasks like it. That is weighed by the chance
 * that it mends the task's own label. Against a bar, neither of these two steps is taken. */
#include "common/estimate/answers/next_checks.h"

#include "common/base/random.h"
#include "common/base/work.h"
#include "common/linalg/wide.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    double worth;
    uint32_t index;
    bool is_aside;
} Valued;

typedef struct {
    const Truths *truths;
    float common_part; /* how much of what they share is taken out */
    size_t count;
    uint32_t *place_of_voter;         /* among these, from 1; 0 for the others */
    float shares[CHECKED_CONTENDERS]; /* of the stakes */
    float steps[CHECKED_CONTENDERS];  /* in accuracy, of one more right answer */
    float leads[TRUTH_DRAWS][CHECKED_CONTENDERS];
} CheckedContenders;

static int by_worth(const void *left, const void *right) {
    const Valued *const a = left;
    const Valued *const b = right;
    if (a->is_aside != b->is_aside) {
        return a->is_aside ? 1 : -1;
    }
    if (a->worth != b->worth) {
        return a->worth > b->worth ? -1 : 1;
    }
    return (a->index > b->index) - (a->index < b->index);
}

static void find_contenders(CheckedContenders *found, const double *stakes, Valued *voters) {
    const Sheet *const sheet = &found->truths->sheet;
    for (uint32_t voter = 0; voter < sheet->voter_count; voter++) {
        voters[voter] =
            (Valued){pow(stakes[sheet->arm_of_voter[voter]], STAKE_POWER), voter, false};
    }
    qsort(voters, sheet->voter_count, sizeof *voters, by_worth);
    found->count =
        sheet->voter_count < CHECKED_CONTENDERS ? sheet->voter_count : CHECKED_CONTENDERS;
    double total = 0;
    for (size_t place = 0; place < found->count; place++) {
        total += voters[place].worth;
    }
    float common[TRUTH_DRAWS] = {0};
    for (size_t place = 0; place < found->count; place++) {
        const size_t voter = voters[place].index;
        found->place_of_voter[voter] = (uint32_t)place + 1;
        found->shares[place] =
            (float)(total > 0 ? voters[place].worth / total : 1 / (double)found->count);
        found->steps[place] = 1 / (float)sheet->votes_of_voter[voter];
        for (size_t draw = 0; draw < TRUTH_DRAWS; draw++) {
            found->leads[draw][place] =
                found->steps[place] * found->truths->surplus[voter * TRUTH_DRAWS + draw];
            common[draw] += found->shares[place] * found->leads[draw][place];
        }
    }
    for (size_t place = 0; place < found->count; place++) {
        for (size_t draw = 0; draw < TRUTH_DRAWS; draw++) {
            found->leads[draw][place] -= found->common_part * common[draw];
        }
    }
}

/* Writes what the choice's being true adds to each contender's lead. */
static void direct_gains(const CheckedContenders *contenders, const SheetChoice *choice,
                         float *gains) {
    float common = 0;
    for (size_t place = 0; place < CHECKED_CONTENDERS; place++) {
        gains[place] = 0;
    }
    for (uint32_t vote = 0; vote < choice->vote_count; vote++) {
        const uint32_t voter = contenders->truths->sheet.voters[choice->first_vote + vote];
        const uint32_t place = contenders->place_of_voter[voter];
        if (place > 0) {
            gains[place - 1] += contenders->steps[place - 1];
            common += contenders->shares[place - 1] * contenders->steps[place - 1];
        }
    }
    for (size_t place = 0; place < contenders->count; place++) {
        gains[place] -= contenders->common_part * common;
    }
}

WIDE_LOOPS static double worth_of(const CheckedContenders *contenders, const SheetTask *task,
                                  float *draws) {
    const Truths *const truths = contenders->truths;
    const SheetChoice *const choices = truths->sheet.choices + task->first_choice;
    const float *const chances = truths->chances + task->first_choice;
    float gains[CHECKED_CONTENDERS];
    float expected[CHECKED_CONTENDERS] = {0};
    float likeliest = 0;
    for (uint32_t choice = 0; choice < task->choice_count; choice++) {
        direct_gains(contenders, &choices[choice], gains);
        for (size_t place = 0; place < CHECKED_CONTENDERS; place++) {
            expected[place] += chances[choice] * gains[place];
        }
        likeliest = fmaxf(likeliest, chances[choice]);
    }
    correction_chances(&truths->correction, task, draws);
    double worth = 0;
    for (uint32_t choice = 0; choice < task->choice_count; choice++) {
        direct_gains(contenders, &choices[choice], gains);
        float taught[CHECKED_CONTENDERS] = {0};
        for (size_t draw = 0; draw < TRUTH_DRAWS; draw++) {
            for (size_t place = 0; place < CHECKED_CONTENDERS; place++) {
                taught[place] +=
                    draws[(size_t)choice * TRUTH_DRAWS + draw] * contenders->leads[draw][place];
            }
        }
        for (size_t place = 0; place < contenders->count; place++) {
            const double covariance = TAUGHT_WEIGHT * taught[place] / TRUTH_DRAWS +
                                      chances[choice] * (gains[place] - expected[place]);
            worth += contenders->shares[place] * covariance * covariance /
                     (chances[choice] + LEAST_CHANCE);
        }
    }
    /* Tasks on which all agree bear on no lead, but on every accuracy. */
    return contenders->common_part > 0 ? worth * (1 - likeliest) : worth;
}

/* Checks fall where arms disagree, so tasks on which all are wrong would go unseen without some
 * that are drawn by lot. */
static void merge(const Sheet *sheet, const Valued *telling, const Valued *by_lot, bool *is_taken,
                  uint32_t *tasks, size_t count) {
    for (size_t place = 0; place < count; place++) {
        const bool is_drawn = (sheet->checked_count + place + 1) % ONE_CHECK_BY_LOT_IN == 0;
        const Valued **const next = is_drawn ? &by_lot : &telling;
        while (is_taken[(*next)->index]) {
            (*next)++;
        }
        tasks[place] = (*next)->index;
        is_taken[tasks[place]] = true;
    }
}

bool next_checks(const Truths *truths, const double *stakes, bool are_rivals, const bool *is_aside,
                 uint32_t *tasks, size_t *count, Error *error) {
    const Sheet *const sheet = &truths->sheet;
    Arena arena = {0};
    CheckedContenders contenders = {.truths = truths,
                                    .common_part = are_rivals ? (float)COMMON_PART : 0,
                                    .place_of_voter =
                                        ARENA_NEW(&arena, uint32_t, sheet->voter_count)};
    Valued *const voters = ARENA_NEW(&arena, Valued, sheet->voter_count);
    Valued *const telling = ARENA_NEW(&arena, Valued, sheet->task_count);
    Valued *const by_lot = ARENA_NEW(&arena, Valued, sheet->task_count);
    bool *const is_taken = ARENA_NEW(&arena, bool, sheet->task_count);
    float *const draws = ARENA_NEW(&arena, float, sheet->most_choices *TRUTH_DRAWS);
    bool ok = arena_ok(&arena, error);
    if (ok) {
        find_contenders(&contenders, stakes, voters);
    }
    size_t unchecked = 0;
    for (uint32_t index = 0; ok && index < sheet->task_count; index++) {
        const SheetTask *const task = &sheet->tasks[index];
        if (task->truth == NO_INDEX) {
            Random random = random_keyed(3, task->task);
            telling[unchecked] =
                (Valued){worth_of(&contenders, task, draws), index, is_aside[index]};
            by_lot[unchecked++] = (Valued){random_uniform(&random), index, is_aside[index]};
            ok = work_is_wanted(error);
        }
    }
    *count = *count < unchecked ? *count : unchecked;
    if (ok) {
        qsort(telling, unchecked, sizeof *telling, by_worth);
        qsort(by_lot, unchecked, sizeof *by_lot, by_worth);
        merge(sheet, telling, by_lot, is_taken, tasks, *count);
    }
    arena_free(&arena);
    return ok;
}
