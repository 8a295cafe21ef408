#include "common/estimate/answers/consensus.h"

#include "common/base/work.h"
#include "common/estimate/answers/constants.h"

#include <math.h>
#include <string.h>

/* A truth is one of the classes or, at `width` − 1, a rare label: one that was said on the task, or
 * another. A voter has a row of `width` truths for each class that it may say, rare ones last, and
 * one more row for saying the very truth where that is rare. */
typedef struct {
    const Sheet *sheet;
    size_t width;
    float *counts;      /* voter_count x (width + 1) x width */
    float *log_chances; /* the same: of saying that, given the truth */
    double prevalence[MOST_CLASSES + 1];
    float log_prior[MOST_CLASSES + 1];
    float log_rare_share; /* of one rare label among all */
} Confusions;

static float *row_of(const Confusions *fit, float *table, uint32_t voter, size_t said) {
    return table + ((size_t)voter * (fit->width + 1) + said) * fit->width;
}

static bool is_rare(const Confusions *fit, const SheetChoice *choice) {
    return choice->class + 1 == fit->width;
}

/* `of_truth` has the task's chance of each class, and `of_choice` that of each rare choice. */
static void count_task(Confusions *fit, const SheetTask *task, const float *of_truth,
                       const float *of_choice) {
    const Sheet *const sheet = fit->sheet;
    const size_t rare = fit->width - 1;
    for (size_t truth = 0; truth < fit->width; truth++) {
        fit->prevalence[truth] += of_truth[truth];
    }
    for (uint32_t index = task->first_choice; index + 1 < task->first_choice + task->choice_count;
         index++) {
        const SheetChoice *const choice = &sheet->choices[index];
        for (uint32_t vote = 0; vote < choice->vote_count; vote++) {
            const uint32_t voter = sheet->voters[choice->first_vote + vote];
            float *const row = row_of(fit, fit->counts, voter, choice->class);
            for (size_t truth = 0; truth < fit->width; truth++) {
                row[truth] += of_truth[truth];
            }
            if (is_rare(fit, choice)) {
                row[rare] -= of_choice[index];
                row[fit->width + rare] += of_choice[index];
            }
        }
    }
}

static void count_shares(Confusions *fit, float *of_choice) {
    const Sheet *const sheet = fit->sheet;
    for (const SheetTask *task = sheet->tasks; task < sheet->tasks + sheet->task_count; task++) {
        float of_truth[MOST_CLASSES + 1] = {0};
        for (uint32_t index = task->first_choice; index < task->first_choice + task->choice_count;
             index++) {
            of_choice[index] = (float)sheet->choices[index].vote_count / (float)task->vote_count;
            of_truth[sheet->choices[index].class] += of_choice[index];
        }
        count_task(fit, task, of_truth, of_choice);
    }
}

static size_t right_row(const Confusions *fit, size_t truth) {
    return truth + 1 == fit->width ? fit->width : truth;
}

static double share_right(const Confusions *fit, float *counts, double usual, double weight) {
    double right = 0;
    double all = 0;
    for (size_t truth = 0; truth < fit->width; truth++) {
        right += row_of(fit, counts, 0, right_row(fit, truth))[truth];
    }
    for (size_t cell = 0; cell < (fit->width + 1) * fit->width; cell++) {
        all += counts[cell];
    }
    return (right + weight * usual) / (all + weight);
}

/* Shrinks one voter's counts toward the crowd's confusions, with the odds of being right moved to
 * the voter's own. `crowd` holds chances. */
static void fit_voter(Confusions *fit, uint32_t voter, const float *crowd, double crowd_right) {
    float *const counts = row_of(fit, fit->counts, voter, 0);
    float *const log_chances = row_of(fit, fit->log_chances, voter, 0);
    const double right = share_right(fit, counts, crowd_right, IMAGINED_VOTES);
    const double odds = right / (1 - right) * (1 - crowd_right) / crowd_right;
    const size_t width = fit->width;
    for (size_t truth = 0; truth < width; truth++) {
        const size_t hit = right_row(fit, truth);
        const double weight = IMAGINED_VOTES / (1 + (odds - 1) * crowd[hit * width + truth]);
        double total = IMAGINED_VOTES;
        for (size_t said = 0; said <= width; said++) {
            total += counts[said * width + truth];
        }
        for (size_t said = 0; said <= width; said++) {
            const size_t cell = said * width + truth;
            const double imagined = weight * crowd[cell] * (said == hit ? odds : 1);
            log_chances[cell] = logf((float)((fmax(counts[cell], 0) + imagined) / total)) +
                                (said + 1 == width ? fit->log_rare_share : 0);
        }
    }
}

/* Returns the share of all votes that are right. */
static double fit_voters(Confusions *fit) {
    const size_t width = fit->width;
    const size_t cells = (width + 1) * width;
    float crowd[(MOST_CLASSES + 2) * (MOST_CLASSES + 1)] = {0};
    for (uint32_t voter = 0; voter < fit->sheet->voter_count; voter++) {
        for (size_t cell = 0; cell < cells; cell++) {
            crowd[cell] += fit->counts[voter * cells + cell];
        }
    }
    const double crowd_right = share_right(fit, crowd, 0.5, 2);
    for (size_t truth = 0; truth < width; truth++) {
        float total = 0;
        for (size_t said = 0; said <= width; said++) {
            float *const cell = &crowd[said * width + truth];
            *cell = fmaxf(*cell, 0) + (float)(said == right_row(fit, truth)
                                                  ? crowd_right
                                                  : (1 - crowd_right) / (double)width);
            total += *cell;
        }
        for (size_t said = 0; said <= width; said++) {
            crowd[said * width + truth] /= total;
        }
        const double share =
            (fit->prevalence[truth] + UNSEEN_TRUTHS) / (double)fit->sheet->task_count;
        fit->log_prior[truth] = (float)log(share);
    }
    for (uint32_t voter = 0; voter < fit->sheet->voter_count; voter++) {
        fit_voter(fit, voter, crowd, crowd_right);
    }
    memset(fit->counts, 0, fit->sheet->voter_count * cells * sizeof *fit->counts);
    memset(fit->prevalence, 0, sizeof fit->prevalence);
    return crowd_right;
}

static float tempering(const SheetTask *task, double correlation) {
    return (float)(1 / (1 + correlation * (task->vote_count - 1)));
}

/* Writes each class's chance, and each choice's. `fit->log_chances` stays as it is. */
static void weigh_task(const Confusions *fit, const SheetTask *task, float *of_truth,
                       float *of_choice) {
    const Sheet *const sheet = fit->sheet;
    const size_t rare = fit->width - 1;
    const uint32_t unsaid = task->first_choice + task->choice_count - 1;
    float fits[MOST_CLASSES + 1] = {0};
    for (uint32_t index = task->first_choice; index < unsaid; index++) {
        const SheetChoice *const choice = &sheet->choices[index];
        of_choice[index] = 0;
        for (uint32_t vote = 0; vote < choice->vote_count; vote++) {
            const uint32_t voter = sheet->voters[choice->first_vote + vote];
            const float *const row = row_of(fit, fit->log_chances, voter, choice->class);
            for (size_t truth = 0; truth < fit->width; truth++) {
                fits[truth] += row[truth];
            }
            of_choice[index] += is_rare(fit, choice) ? row[fit->width + rare] - row[rare] : 0;
        }
    }
    const float temper = tempering(task, CONFUSION_CORRELATION);
    float top = -INFINITY;
    for (size_t truth = 0; truth < fit->width; truth++) {
        fits[truth] = fit->log_prior[truth] + temper * fits[truth];
        top = fmaxf(top, fits[truth]);
    }
    for (uint32_t index = task->first_choice; index < unsaid; index++) {
        if (is_rare(fit, &sheet->choices[index])) {
            of_choice[index] = fits[rare] + temper * of_choice[index] + fit->log_rare_share;
            top = fmaxf(top, of_choice[index]);
        }
    }
    float total = 0;
    for (size_t truth = 0; truth < fit->width; truth++) {
        total += of_truth[truth] = expf(fits[truth] - top);
    }
    for (uint32_t index = task->first_choice; index < unsaid; index++) {
        const SheetChoice *const choice = &sheet->choices[index];
        if (is_rare(fit, choice)) {
            total += of_choice[index] = expf(of_choice[index] - top);
            of_truth[rare] += of_choice[index];
        } else {
            of_choice[index] = of_truth[choice->class];
        }
    }
    of_choice[unsaid] = 1;
    for (uint32_t index = task->first_choice; index < unsaid; index++) {
        of_choice[unsaid] -= of_choice[index] /= total;
    }
    for (size_t truth = 0; truth < fit->width; truth++) {
        of_truth[truth] /= total;
    }
}

/* An arm is right at the crowd's rate, and else says any other label. */
static void weigh_votes(const Sheet *sheet, double right, Consensus *consensus) {
    const double labels =
        fmax(fmin((double)(sheet->class_count + sheet->rare_count - 1), MOST_CLASSES), 2);
    const double weight = fmax(log(right * (labels - 1) / (1 - right)), 0);
    for (const SheetTask *task = sheet->tasks; task < sheet->tasks + sheet->task_count; task++) {
        const uint32_t said = task->choice_count - 1;
        for (uint32_t index = task->first_choice; index < task->first_choice + said; index++) {
            consensus[index].by_vote = (float)(weight * sheet->choices[index].vote_count) *
                                       tempering(task, VOTE_CORRELATION);
        }
        const double unsaid = fmax(labels - said, sheet->rare_count > 1 ? 1 : LEAST_CHANCE);
        consensus[task->first_choice + said].by_vote = (float)log(unsaid);
    }
}

Consensus *consensus_find(const Sheet *sheet, Arena *arena, Error *error) {
    Consensus *const consensus = ARENA_NEW(arena, Consensus, sheet->choice_count);
    Arena scratch = {0};
    const size_t width = sheet->class_count + 1;
    const size_t cells = sheet->voter_count * (width + 1) * width;
    Confusions fit = {.sheet = sheet,
                      .width = width,
                      .counts = ARENA_NEW(&scratch, float, cells),
                      .log_chances = ARENA_NEW(&scratch, float, cells),
                      .log_rare_share = -logf(fminf((float)sheet->rare_count, MOST_CLASSES))};
    float *const of_choice = ARENA_NEW(&scratch, float, sheet->choice_count);
    bool ok = arena_ok(arena, error) && arena_ok(&scratch, error);
    if (ok) {
        count_shares(&fit, of_choice);
    }
    for (int pass = 0; ok && pass < CONFUSION_PASSES; pass++) {
        const double right = fit_voters(&fit);
        if (pass == 0) {
            weigh_votes(sheet, right, consensus);
        }
        for (const SheetTask *task = sheet->tasks; task < sheet->tasks + sheet->task_count;
             task++) {
            float of_truth[MOST_CLASSES + 1] = {0};
            weigh_task(&fit, task, of_truth, of_choice);
            count_task(&fit, task, of_truth, of_choice);
        }
        ok = work_is_wanted(error);
    }
    for (size_t index = 0; ok && index < sheet->choice_count; index++) {
        consensus[index].by_confusion = logf(fmaxf(of_choice[index], (float)LEAST_CHANCE));
    }
    arena_free(&scratch);
    return ok ? consensus : NULL;
}
