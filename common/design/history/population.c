#include "common/design/history/population.h"

#include "common/base/arena.h"
#include "common/base/memory.h"
#include "common/base/order.h"
#include "common/design/constants.h"
#include "common/design/history/two_way_table.h"
#include "common/linalg/linalg.h"

#include <math.h>
#include <string.h>

enum {
    MAX_TERMS = 1 + PRIOR_MAX_RANK,
    POPULATION_VALUES = sizeof(Population) / sizeof(double)
};

/* In standard deviations. It keeps a newcomer's wild value finite. */
static const double FURTHEST_STANDING = 100;

bool population_store(const Population *population, size_t task_values, TaskModel *tasks,
                      Error *error) {
    tasks->count = POPULATION_VALUES + task_values;
    tasks->values = memory_new(tasks->count, sizeof(double), error);
    if (tasks->values == NULL) {
        return false;
    }
    memcpy(tasks->values, population, sizeof *population);
    tasks->values[0] = -population->straying;
    return true;
}

/* Returns how many values it took, or 0 where there are too few. */
static size_t population_load(const TaskModel *tasks, Population *population) {
    const bool has_straying = tasks->count > 0 && tasks->values[0] < 0;
    const size_t count = POPULATION_VALUES - !has_straying;
    if (tasks->count < count) {
        return 0;
    }
    memcpy((char *)(population + 1) - count * sizeof(double), tasks->values,
           count * sizeof(double));
    population->straying = has_straying ? -tasks->values[0] : 1;
    return count;
}

double population_standing(const Population *population, double prior_mean) {
    if (isnan(prior_mean) || population->leaderboard_spread == 0) {
        return NAN;
    }
    const double standing =
        (prior_mean - population->leaderboard_centre) / population->leaderboard_spread;
    return fmax(-FURTHEST_STANDING, fmin(standing, FURTHEST_STANDING));
}

void population_expect(const Population *population, const PriorSummary *summary, double prior_mean,
                       double *row) {
    const double standing = population_standing(population, prior_mean);
    const double correlation = population->leaderboard_correlation;
    memset(row, 0, prior_width(summary) * sizeof *row);
    row[PRIOR_MEAN] = summary->parameters[PRIOR_LEVEL];
    row[PRIOR_MEAN_ERROR] = population->spread;
    row[PRIOR_RESIDUAL] = population->residual;
    row[PRIOR_NOISE] = summary->parameters[PRIOR_TYPICAL_NOISE];
    if (!isnan(standing)) {
        row[PRIOR_MEAN] += correlation * population->spread * standing;
        row[PRIOR_MEAN_ERROR] *= sqrt(1 - correlation * correlation);
    }
}

void population_scale_straying(const Population *population, double *row) {
    row[PRIOR_RESIDUAL] *= population->straying;
    for (size_t factor = 0; factor < (size_t)population->factor_count; factor++) {
        row[PRIOR_FIELD_COUNT + factor] *= population->straying;
    }
}

void population_note_disagreement(const Population *population, const PriorSummary *summary,
                                  double prior_mean, double *row) {
    const double standing = population_standing(population, prior_mean);
    if (summary->rank > (size_t)population->factor_count && !isnan(standing)) {
        row[PRIOR_FIELD_COUNT + summary->rank - 1] =
            summary->parameters[PRIOR_LEVEL] + population->spread * standing - row[PRIOR_MEAN];
    }
}

/* A ridge regression of a newcomer's scores on the tasks' factor values. The coefficients are in
 * units of their prior deviations, and the scores in units of the population's own residual. */
typedef struct {
    size_t terms;
    double deviations[MAX_TERMS];
    double precision[MAX_TERMS * MAX_TERMS];
    double weighted_sum[MAX_TERMS];
    double squares;
} NewcomerFit;

static void add_score(NewcomerFit *fit, const double *task, double surprise, double unit) {
    double values[MAX_TERMS];
    for (size_t term = 0; term < fit->terms; term++) {
        values[term] = (term == 0 ? 1 : task[term]) * fit->deviations[term] / unit;
    }
    const double target = (surprise - task[0]) / unit;
    linalg_ger(fit->terms, fit->terms, 1, values, values, fit->precision);
    linalg_axpy(fit->terms, target, values, fit->weighted_sum);
    fit->squares += target * target;
}

static bool place_by_scores(const Population *population, const double *tasks, const Score *scores,
                            size_t score_count, double *row) {
    const size_t terms = 1 + (size_t)population->factor_count;
    NewcomerFit fit = {.terms = terms};
    for (size_t term = 0; term < terms; term++) {
        fit.deviations[term] =
            term == 0 ? row[PRIOR_MEAN_ERROR] : population->loading_spreads[term - 1];
        fit.precision[term * terms + term] = 1;
    }
    for (size_t index = 0; index < score_count; index++) {
        add_score(&fit, tasks + scores[index].task * terms, scores[index].score - row[PRIOR_MEAN],
                  population->own);
    }
    if (!isfinite(fit.squares) || !linalg_cholesky(terms, fit.precision)) {
        return false;
    }
    linalg_cholesky_inverse(terms, fit.precision);
    const double *const covariance = fit.precision;
    double fitted[MAX_TERMS];
    linalg_gemv(AS_IS, terms, terms, 1, covariance, fit.weighted_sum, 0, fitted);

    const double scatter = fmax(fit.squares - linalg_dot(terms, fitted, fit.weighted_sum), 0);
    double own =
        moderated_variance(scatter, (double)score_count, 1) * population->own * population->own;
    row[PRIOR_MEAN] += fitted[0] * fit.deviations[0];
    row[PRIOR_MEAN_ERROR] *= sqrt(covariance[0]);
    for (size_t term = 1; term < terms; term++) {
        const double deviation = fit.deviations[term];
        row[PRIOR_FIELD_COUNT + term - 1] = fitted[term] * deviation;
        own += covariance[term * terms + term] * deviation * deviation;
    }
    row[PRIOR_RESIDUAL] = sqrt(own);
    return true;
}

static double noise_of(const Score *scores, size_t score_count, const double *row) {
    double scatter = 0;
    for (size_t index = 0; index < score_count; index++) {
        scatter += pow(scores[index].score - row[PRIOR_MEAN], 2);
    }
    return sqrt(moderated_variance(scatter, (double)score_count - 1, pow(row[PRIOR_NOISE], 2)));
}

/* A wild score counts as if it stood at the fence of the newcomer's others. */
static bool place_tamed(const Population *population, const double *tasks, const Score *scores,
                        size_t count, double *row, Error *error) {
    Arena arena = {0};
    Score *const tamed = ARENA_NEW(&arena, Score, count);
    double *const values = ARENA_NEW(&arena, double, count);
    bool ok = arena_ok(&arena, error);
    if (ok) {
        for (size_t index = 0; index < count; index++) {
            values[index] = scores[index].score;
        }
        const Fences fences = order_fences(values, count);
        for (size_t index = 0; index < count; index++) {
            tamed[index] = scores[index];
            if (fabs(scores[index].score - fences.median) > fences.wild_distance) {
                tamed[index].score = fences_clip(&fences, scores[index].score);
            }
        }
        ok = place_by_scores(population, tasks, tamed, count, row) ||
             FAIL(error, ERROR_INVALID, "the scores are far outside the history's range");
        row[PRIOR_NOISE] = noise_of(tamed, count, row);
    }
    arena_free(&arena);
    return ok;
}

bool prior_place_newcomer(const PriorSummary *summary, const TaskModel *tasks, const Score *scores,
                          size_t score_count, double prior_mean, double *row, Error *error) {
    if (prior_width(summary) == 0) {
        return true;
    }
    Population population;
    const size_t first = population_load(tasks, &population);
    if (first == 0) {
        return FAIL(error, ERROR_INTERNAL, "the stored model of the history is cut short");
    }
    population_expect(&population, summary, prior_mean, row);
    /* Without an `own` the history had no two different scores, and so gives no scale. */
    if (score_count > 0 && population.own > 0) {
        const size_t task_count = (tasks->count - first) / (1 + (size_t)population.factor_count);
        for (size_t index = 0; index < score_count; index++) {
            if (scores[index].task >= task_count) {
                return FAIL(error, ERROR_INVALID, "a score is for a task that the history lacks");
            }
        }
        if (!place_tamed(&population, tasks->values + first, scores, score_count, row, error)) {
            return false;
        }
    }
    population_scale_straying(&population, row);
    population_note_disagreement(&population, summary, prior_mean, row);
    return true;
}
