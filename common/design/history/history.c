#include "common/design/history/history.h"

#include "common/base/memory.h"
#include "common/design/constants.h"
#include "common/design/history/factor_analysis.h"
#include "common/design/history/groups.h"
#include "common/schedule/prior_columns.h"

#include <math.h>
#include <string.h>

enum {
    EM_STEPS = 30
};

/* The rank gives way before the stored factor values of the tasks pass this many. */
static const size_t MOST_TASK_VALUES = 8000000;

static double prior_mean_of(const double *prior_mean, size_t arm) {
    return prior_mean == NULL ? NAN : prior_mean[arm];
}

static void measure_leaderboard(size_t arm_count, const double *prior_mean,
                                Population *population) {
    double count = 0;
    double scatter = 0;
    for (size_t arm = 0; arm < arm_count; arm++) {
        const double value = prior_mean_of(prior_mean, arm);
        if (!isnan(value)) {
            const double step = value - population->leaderboard_centre;
            population->leaderboard_centre += step / ++count;
            scatter += step * (value - population->leaderboard_centre);
        }
    }
    population->leaderboard_spread = scatter > 0 ? sqrt(scatter / count) : 0;
}

static bool allocate(PriorFit *fit, size_t arm_count, const Population *population,
                     size_t task_values, Error *error) {
    fit->rows = memory_new(arm_count * prior_width(&fit->summary), sizeof(double), error);
    return fit->rows != NULL && population_store(population, task_values, &fit->tasks, error);
}

static bool fit_leaderboard(PriorFit *fit, size_t arm_count, const double *prior_mean,
                            Population *population, Error *error) {
    population->spread = population->leaderboard_spread;
    population->residual = LEADERBOARD_RESIDUAL * population->spread;
    population->leaderboard_correlation = 1;
    fit->summary.parameters[PRIOR_LEVEL] = population->leaderboard_centre;
    fit->summary.parameters[PRIOR_TYPICAL_NOISE] = LEADERBOARD_NOISE * population->spread;
    if (!allocate(fit, arm_count, population, 0, error)) {
        return false;
    }
    for (size_t arm = 0; arm < arm_count; arm++) {
        population_expect(population, &fit->summary, prior_mean_of(prior_mean, arm),
                          fit->rows + arm * prior_width(&fit->summary));
    }
    return true;
}

typedef struct {
    double mean;
    double variance;
} ArmMeans;

/* The arms' true means, by EM: an arm with few scores counts for less. */
static ArmMeans arm_means_of(const TwoWayTable *table) {
    ArmMeans means = {0, 1};
    for (int step = 0; step < EM_STEPS; step++) {
        double arms = 0;
        double shifts = 0;
        double squares = 0;
        for (size_t arm = 0; arm < table->arm_count; arm++) {
            const double precision = table->counts[arm] / table->residual_variance;
            const double doubt = 1 / (precision + 1 / means.variance);
            const double shift = doubt * precision * (table->means[arm] - means.mean);
            if (table->counts[arm] > 0) {
                arms++;
                shifts += shift;
                squares += shift * shift + doubt;
            }
        }
        means.mean += shifts / arms;
        /* One imagined arm keeps a few alike ones from ruling out that a newcomer differs. */
        means.variance = (squares + IMAGINED_ARM_VARIANCE * table->residual_variance) / (arms + 1);
    }
    return means;
}

static double leaderboard_correlation(const TwoWayTable *table, ArmMeans means,
                                      const double *prior_mean, const Population *population) {
    double products = IMAGINED_COUNT * USUAL_CORRELATION;
    double squares = IMAGINED_COUNT;
    for (size_t arm = 0; arm < table->arm_count; arm++) {
        const double standing = population_standing(population, prior_mean_of(prior_mean, arm));
        const double signal = table->counts[arm] * means.variance;
        const double weight = signal / (signal + table->residual_variance);
        if (!isnan(standing)) {
            const double past = (table->means[arm] - means.mean) / sqrt(means.variance);
            products += weight * standing * past;
            squares += weight * standing * standing;
        }
    }
    return fmax(0, fmin(products / squares, HIGHEST_CORRELATION));
}

static void describe_factors(const TwoWayTable *table, const FactorModel *factors,
                             Population *population) {
    const double cells = (double)table->starts[table->task_count];
    double own = 0;
    double squares[PRIOR_MAX_RANK] = {0};
    for (size_t arm = 0; arm < table->arm_count; arm++) {
        const double share = table->counts[arm] / cells;
        own += share * factors->own_variances[arm];
        for (size_t factor = 0; factor < factors->rank; factor++) {
            squares[factor] += share * pow(factors->loadings[arm * PRIOR_MAX_RANK + factor], 2);
        }
    }
    population->own = table->scale * sqrt(own);
    population->factor_count = (double)factors->rank;
    for (size_t factor = 0; factor < factors->rank; factor++) {
        population->loading_spreads[factor] = table->scale * sqrt(squares[factor]);
    }
}

/* Moves a row from what is expected of any arm toward this arm's scores. */
static void apply_scores(const TwoWayTable *table, const FactorModel *factors, size_t arm,
                         double *row) {
    const double scale = table->scale;
    const double expected_variance = pow(row[PRIOR_MEAN_ERROR] / scale, 2);
    const double sampling_variance = table->residual_variance / table->counts[arm];
    const double trust = expected_variance / (expected_variance + sampling_variance);
    row[PRIOR_MEAN] += trust * (table->centre + scale * table->means[arm] - row[PRIOR_MEAN]);
    /* The pooled variance decides: a few scores that happen to be alike do not pin an arm down. */
    row[PRIOR_MEAN_ERROR] = scale * sqrt(trust * sampling_variance);
    row[PRIOR_RESIDUAL] = scale * sqrt(factors->own_variances[arm]);
    row[PRIOR_NOISE] = scale * sqrt(table->noise_variances[arm]);
    for (size_t factor = 0; factor < factors->rank; factor++) {
        row[PRIOR_FIELD_COUNT + factor] = scale * factors->loadings[arm * PRIOR_MAX_RANK + factor];
    }
}

static bool fit_history(PriorFit *fit, const TwoWayTable *table, const double *prior_mean,
                        Population *population, Arena *arena, Error *error) {
    const size_t leaderboard_factors = population->leaderboard_spread > 0;
    const size_t storable = MOST_TASK_VALUES / (table->task_count + 1);
    const size_t room = PRIOR_MAX_RANK - leaderboard_factors;
    FactorModel factors;
    if (!factor_analysis_fit(&factors, table, storable < room ? storable : room, arena, error)) {
        return false;
    }
    const ArmMeans means = arm_means_of(table);
    population->straying = sqrt(fit->share / USUAL_SHARE);
    population->spread = table->scale * sqrt(means.variance);
    population->residual = table->scale * sqrt(table->residual_variance);
    population->leaderboard_correlation =
        leaderboard_correlation(table, means, prior_mean, population);
    describe_factors(table, &factors, population);
    PriorSummary *const summary = &fit->summary;
    summary->rank = factors.rank + leaderboard_factors;
    summary->parameters[PRIOR_LEVEL] = table->centre + table->scale * means.mean;
    summary->parameters[PRIOR_TYPICAL_NOISE] = table->scale * sqrt(table->noise_variance);
    if (!allocate(fit, table->arm_count, population, table->task_count * (1 + factors.rank),
                  error)) {
        return false;
    }
    for (size_t arm = 0; arm < table->arm_count; arm++) {
        double *const row = fit->rows + arm * prior_width(summary);
        population_expect(population, summary, prior_mean_of(prior_mean, arm), row);
        if (table->counts[arm] > 0) {
            apply_scores(table, &factors, arm, row);
        }
        population_scale_straying(population, row);
        population_note_disagreement(population, summary, prior_mean_of(prior_mean, arm), row);
    }
    for (size_t task = 0; task < table->task_count; task++) {
        double *const values =
            fit->tasks.values + fit->tasks.count - (table->task_count - task) * (1 + factors.rank);
        values[0] = table->scale * table->effects[task];
        factor_analysis_of_task(&factors, table, task, values + 1);
    }
    return true;
}

bool prior_fit(size_t arm_count, const History *history, const double *prior_mean, PriorFit *fit,
               Error *error) {
    *fit = (PriorFit){
        .summary = {.from_history = history != NULL, .from_prior_mean = prior_mean != NULL},
        .share = USUAL_SHARE};
    if (prior_width(&fit->summary) == 0) {
        return true;
    }
    Population population = {.straying = 1};
    measure_leaderboard(arm_count, prior_mean, &population);
    Arena arena = {0};
    TwoWayTable table = {0};
    History tamed;
    const bool ok =
        (history == NULL || (history_tame(history, &tamed, &fit->wild, &arena, error) &&
                             two_way_table_fit(&table, arm_count, &tamed, &arena, error))) &&
        (history != NULL && table.scale > 0
             ? groups_share(&table, history, &fit->share, &arena, error) &&
                   fit_history(fit, &table, prior_mean, &population, &arena, error)
             : fit_leaderboard(fit, arm_count, prior_mean, &population, error));
    arena_free(&arena);
    return ok;
}

void prior_fit_free(PriorFit *fit) {
    free(fit->rows);
    free(fit->tasks.values);
    *fit = (PriorFit){0};
}
