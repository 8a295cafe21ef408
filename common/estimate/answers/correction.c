#include "common/estimate/answers/correction.h"

#include "common/base/random.h"
#include "common/base/work.h"
#include "common/linalg/wide.h"

#include <math.h>
#include <string.h>

/* Each weight has a standard normal prior: its true scale is in the terms. After these come one for
 * each class and the rare labels, and two for each voter. */
enum {
    WEIGHT_VOTE,
    WEIGHT_CONFUSION,
    WEIGHT_UNSAID,
    FIRST_CLASS_WEIGHT,
    OWN_TERMS = FIRST_CLASS_WEIGHT + 1,
    PAIRS = TRUTH_DRAWS / 2
};

/* A choice's log-odds: the offset, plus each term times its weight. */
typedef struct {
    float offset;
    float terms[OWN_TERMS]; /* the last is its class's */
    size_t class_weight;
    const uint32_t *voters;
    uint32_t voter_count;
    float in_crowd; /* a voter's first term: its say is one among all who answered */
    float in_camp;  /* its second: one among those who said the same, so a lone one is heard */
} ChoiceTerms;

static size_t weight_of_voter(const Sheet *sheet, uint32_t voter) {
    return FIRST_CLASS_WEIGHT + sheet->class_count + 1 + 2 * (size_t)voter;
}

static ChoiceTerms terms_of(const TruthModel *correction, const SheetTask *task, uint32_t index) {
    const Sheet *const sheet = correction->sheet;
    const SheetChoice *const choice = &sheet->choices[index];
    const Consensus *const says = &correction->consensus[index];
    ChoiceTerms terms = {
        .offset = (float)(VOTE_TRUST * says->by_vote + CONFUSION_TRUST * says->by_confusion),
        .terms = {[WEIGHT_VOTE] = (float)VOTE_DOUBT * says->by_vote,
                  [WEIGHT_CONFUSION] = (float)CONFUSION_DOUBT * says->by_confusion},
        .class_weight = FIRST_CLASS_WEIGHT + choice->class,
        .voters = sheet->voters + choice->first_vote,
        .voter_count = choice->vote_count};
    if (choice->label == NO_INDEX) {
        terms.terms[WEIGHT_UNSAID] = (float)UNSAID_DOUBT;
    } else {
        terms.terms[FIRST_CLASS_WEIGHT] = (float)CLASS_DOUBT;
        terms.in_crowd = (float)CROWD_DOUBT / sqrtf((float)task->vote_count);
        terms.in_camp = (float)CAMP_DOUBT / sqrtf((float)choice->vote_count);
    }
    return terms;
}

static inline void add_scaled(float *restrict to, float scale, const float *restrict from,
                              size_t count) {
    for (size_t index = 0; index < count; index++) {
        to[index] += scale * from[index];
    }
}

/* Here and below, a weight and a choice each have `columns` values side by side. */
static inline void terms_times(const Sheet *sheet, const ChoiceTerms *terms, const float *weights,
                               size_t columns, float *odds) {
    for (size_t own = 0; own < OWN_TERMS; own++) {
        const size_t weight = own == FIRST_CLASS_WEIGHT ? terms->class_weight : own;
        if (terms->terms[own] != 0) {
            add_scaled(odds, terms->terms[own], weights + weight * columns, columns);
        }
    }
    for (uint32_t vote = 0; vote < terms->voter_count; vote++) {
        const float *const own = weights + weight_of_voter(sheet, terms->voters[vote]) * columns;
        add_scaled(odds, terms->in_crowd, own, columns);
        add_scaled(odds, terms->in_camp, own + columns, columns);
    }
}

static void terms_spread(const Sheet *sheet, const ChoiceTerms *terms, const float *residuals,
                         size_t columns, float *weights) {
    for (size_t own = 0; own < OWN_TERMS; own++) {
        const size_t weight = own == FIRST_CLASS_WEIGHT ? terms->class_weight : own;
        add_scaled(weights + weight * columns, terms->terms[own], residuals, columns);
    }
    for (uint32_t vote = 0; vote < terms->voter_count; vote++) {
        float *const own = weights + weight_of_voter(sheet, terms->voters[vote]) * columns;
        add_scaled(own, terms->in_crowd, residuals, columns);
        add_scaled(own + columns, terms->in_camp, residuals, columns);
    }
}

static inline void find_chances(const TruthModel *correction, const SheetTask *task,
                                const float *weights, size_t columns, float *chances) {
    float top[TRUTH_DRAWS];
    float total[TRUTH_DRAWS] = {0};
    for (size_t column = 0; column < columns; column++) {
        top[column] = -INFINITY;
    }
    for (uint32_t place = 0; place < task->choice_count; place++) {
        const ChoiceTerms terms = terms_of(correction, task, task->first_choice + place);
        float *const odds = chances + place * columns;
        for (size_t column = 0; column < columns; column++) {
            odds[column] = terms.offset;
        }
        terms_times(correction->sheet, &terms, weights, columns, odds);
        for (size_t column = 0; column < columns; column++) {
            top[column] = odds[column] > top[column] ? odds[column] : top[column];
        }
    }
    for (float *row = chances; row < chances + task->choice_count * columns; row += columns) {
        for (size_t column = 0; column < columns; column++) {
            total[column] += row[column] = expf(row[column] - top[column]);
        }
    }
    for (float *row = chances; row < chances + task->choice_count * columns; row += columns) {
        for (size_t column = 0; column < columns; column++) {
            row[column] /= total[column];
        }
    }
}

WIDE_LOOPS void correction_chances(const TruthModel *correction, const SheetTask *task,
                                   float *chances) {
    find_chances(correction, task, correction->weights, TRUTH_DRAWS, chances);
}

typedef struct {
    const TruthModel *correction;
    size_t count;
    const SheetTask **tasks; /* that are checked */
    float *chances;          /* of their choices in turn, at the mode so far */
    float *odds;             /* room for one task's choices x PAIRS */
    float *residual;         /* these three: weight_count x PAIRS */
    float *direction;
    float *image;
} TruthFit;

/* Adds the terms' transpose times (odds − chances · Σ odds), where `odds` is already weighed. */
static void spread_centred(const TruthFit *fit, const SheetTask *task, const float *chances,
                           size_t columns, float *weights) {
    float sum[PAIRS] = {0};
    for (uint32_t place = 0; place < task->choice_count; place++) {
        add_scaled(sum, 1, fit->odds + place * columns, columns);
    }
    for (uint32_t place = 0; place < task->choice_count; place++) {
        const ChoiceTerms terms = terms_of(fit->correction, task, task->first_choice + place);
        add_scaled(fit->odds + place * columns, -chances[place], sum, columns);
        terms_spread(fit->correction->sheet, &terms, fit->odds + place * columns, columns, weights);
    }
}

/* image = curvature of the negative log posterior · direction */
static void apply_curvature(const TruthFit *fit, size_t columns) {
    memcpy(fit->image, fit->direction, fit->correction->weight_count * columns * sizeof(float));
    const float *chances = fit->chances;
    for (size_t index = 0; index < fit->count; index++) {
        const SheetTask *const task = fit->tasks[index];
        for (uint32_t place = 0; place < task->choice_count; place++) {
            const ChoiceTerms terms = terms_of(fit->correction, task, task->first_choice + place);
            float odds[PAIRS] = {0};
            terms_times(fit->correction->sheet, &terms, fit->direction, columns, odds);
            for (size_t column = 0; column < columns; column++) {
                fit->odds[place * columns + column] = chances[place] * odds[column];
            }
        }
        spread_centred(fit, task, chances, columns, fit->image);
        chances += task->choice_count;
    }
}

static void dot_columns(const float *left, const float *right, size_t rows, size_t columns,
                        double *dots) {
    memset(dots, 0, columns * sizeof *dots);
    for (size_t row = 0; row < rows; row++) {
        for (size_t column = 0; column < columns; column++) {
            dots[column] += (double)(left[row * columns + column] * right[row * columns + column]);
        }
    }
}

/* Conjugate gradients for each column of `fit->residual`, which is spent. */
static bool solve(const TruthFit *fit, size_t columns, float *solution, Error *error) {
    const size_t rows = fit->correction->weight_count;
    double sizes[PAIRS];
    double dots[PAIRS];
    float steps[PAIRS];
    memset(solution, 0, rows * columns * sizeof *solution);
    memcpy(fit->direction, fit->residual, rows * columns * sizeof *solution);
    dot_columns(fit->residual, fit->residual, rows, columns, sizes);
    for (int step = 0; step < MOST_SOLVER_STEPS; step++) {
        double largest = 0;
        for (size_t column = 0; column < columns; column++) {
            largest = fmax(largest, sizes[column]);
        }
        if (largest < SOLVER_TOLERANCE) {
            break;
        }
        apply_curvature(fit, columns);
        dot_columns(fit->direction, fit->image, rows, columns, dots);
        for (size_t column = 0; column < columns; column++) {
            steps[column] = dots[column] > 0 ? (float)(sizes[column] / dots[column]) : 0;
        }
        for (size_t at = 0; at < rows * columns; at += columns) {
            for (size_t column = 0; column < columns; column++) {
                solution[at + column] += steps[column] * fit->direction[at + column];
                fit->residual[at + column] -= steps[column] * fit->image[at + column];
            }
        }
        dot_columns(fit->residual, fit->residual, rows, columns, dots);
        for (size_t column = 0; column < columns; column++) {
            steps[column] = sizes[column] > 0 ? (float)(dots[column] / sizes[column]) : 0;
            sizes[column] = dots[column];
        }
        for (size_t at = 0; at < rows * columns; at += columns) {
            for (size_t column = 0; column < columns; column++) {
                fit->direction[at + column] =
                    fit->residual[at + column] + steps[column] * fit->direction[at + column];
            }
        }
        if (!work_is_wanted(error)) {
            return false;
        }
    }
    return true;
}

/* Sets the chances, and the gradient in `fit->residual`. Returns the log posterior. */
static double look_at(const TruthFit *fit, const float *mode) {
    double height = 0;
    for (size_t weight = 0; weight < fit->correction->weight_count; weight++) {
        fit->residual[weight] = -mode[weight];
        height -= (double)(mode[weight] * mode[weight]) / 2;
    }
    float *chances = fit->chances;
    for (size_t index = 0; index < fit->count; index++) {
        const SheetTask *const task = fit->tasks[index];
        find_chances(fit->correction, task, mode, 1, chances);
        memset(fit->odds, 0, task->choice_count * sizeof *fit->odds);
        fit->odds[task->truth - task->first_choice] = 1;
        spread_centred(fit, task, chances, 1, fit->residual);
        height += log(fmax(chances[task->truth - task->first_choice], 1e-30));
        chances += task->choice_count;
    }
    return height;
}

/* Newton's method, with steps halved until they gain. */
static bool find_mode(const TruthFit *fit, float *mode, float *step, Error *error) {
    const size_t count = fit->correction->weight_count;
    double height = look_at(fit, mode);
    for (int pass = 0; pass < MOST_SOLVER_STEPS; pass++) {
        if (!solve(fit, 1, step, error)) {
            return false;
        }
        add_scaled(mode, 1, step, count);
        double gain = look_at(fit, mode) - height;
        for (int halving = 1; gain < -SOLVER_TOLERANCE && halving < MOST_SOLVER_STEPS; halving++) {
            add_scaled(mode, -ldexpf(1, -halving), step, count);
            gain = look_at(fit, mode) - height;
        }
        height += gain;
        if (gain < SOLVER_TOLERANCE) {
            break;
        }
    }
    return true;
}

/* The curvature's inverse times noise whose covariance is the curvature has Laplace's covariance.
 */
static bool draw_deviations(const TruthFit *fit, float *deviations, Error *error) {
    Random random = random_keyed(0, 0);
    for (size_t cell = 0; cell < fit->correction->weight_count * PAIRS; cell++) {
        fit->residual[cell] = (float)random_normal(&random);
    }
    const float *chances = fit->chances;
    for (size_t index = 0; index < fit->count; index++) {
        const SheetTask *const task = fit->tasks[index];
        random = random_keyed(1, task->task);
        for (size_t cell = 0; cell < (size_t)task->choice_count * PAIRS; cell++) {
            fit->odds[cell] =
                sqrtf(chances[cell / PAIRS]) * (random_bits(&random) % 2 ? 1.0F : -1.0F);
        }
        spread_centred(fit, task, chances, PAIRS, fit->residual);
        chances += task->choice_count;
    }
    return solve(fit, PAIRS, deviations, error);
}

bool correction_fit(TruthModel *correction, const Sheet *sheet, Arena *arena, Error *error) {
    const size_t count = weight_of_voter(sheet, (uint32_t)sheet->voter_count);
    *correction = (TruthModel){sheet, consensus_find(sheet, arena, error), count,
                               ARENA_NEW(arena, float, count *TRUTH_DRAWS)};
    if (correction->consensus == NULL) {
        return false;
    }
    Arena scratch = {0};
    TruthFit fit = {.correction = correction,
                    .tasks = ARENA_NEW(&scratch, const SheetTask *, sheet->checked_count),
                    .chances = ARENA_NEW(&scratch, float, sheet->choice_count),
                    .odds = ARENA_NEW(&scratch, float, sheet->most_choices *PAIRS),
                    .residual = ARENA_NEW(&scratch, float, count *PAIRS),
                    .direction = ARENA_NEW(&scratch, float, count *PAIRS),
                    .image = ARENA_NEW(&scratch, float, count *PAIRS)};
    float *const mode = ARENA_NEW(&scratch, float, count);
    float *const deviations = ARENA_NEW(&scratch, float, count *PAIRS);
    bool ok = arena_ok(arena, error) && arena_ok(&scratch, error);
    for (size_t task = 0; ok && task < sheet->task_count; task++) {
        if (sheet->tasks[task].truth != NO_INDEX) {
            fit.tasks[fit.count++] = &sheet->tasks[task];
        }
    }
    ok = ok && find_mode(&fit, mode, deviations, error) && draw_deviations(&fit, deviations, error);
    for (size_t cell = 0; ok && cell < count * TRUTH_DRAWS; cell++) {
        correction->weights[cell] =
            mode[cell / TRUTH_DRAWS] + (cell % 2 == 0 ? 1.0F : -1.0F) * deviations[cell / 2];
    }
    arena_free(&scratch);
    return ok;
}
