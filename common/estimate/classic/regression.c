#include "common/estimate/classic/regression.h"

#include "common/estimate/summary/distributions.h"
#include "common/linalg/linalg.h"

#include <math.h>
#include <stdlib.h>

/* A few rows and targets that have the same least-squares solution as all the rewards. */
typedef struct {
    size_t count;
    double *rows;
    double *targets;
    double left_out; /* the squares that no solution can explain, and that the targets omit */
} Condensed;

static size_t count_pulled_arms(const Question *question) {
    size_t count = 0;
    for (size_t arm = 0; arm < question->log->arm_count; arm++) {
        count += question->statistics->arms[arm].count > 0;
    }
    return count;
}

/* An arm with n rewards stands in as √n times its row and its mean. */
static bool condense_arms(const Question *question, const Rows *features, Condensed *problem,
                          Error *error) {
    const size_t pulled = count_pulled_arms(question);
    problem->rows = ARENA_NEW(question->arena, double, pulled * features->width);
    problem->targets = ARENA_NEW(question->arena, double, pulled);
    if (!arena_ok(question->arena, error)) {
        return false;
    }
    for (size_t arm = 0; arm < features->count; arm++) {
        const Moments *const observed = &question->statistics->arms[arm];
        if (observed->count > 0) {
            const double weight = sqrt((double)observed->count);
            linalg_axpy(features->width, weight, rows_at(features, arm),
                        problem->rows + problem->count * features->width);
            problem->targets[problem->count++] = weight * observed->mean;
            problem->left_out += observed->scatter;
        }
    }
    return true;
}

/* With a kernel every round: √n times the mean row, then a square root of the rows' scatter. */
static bool condense_rounds(const Question *question, const RowMoments *moments, Condensed *problem,
                            Error *error) {
    const size_t width = log_row_width(question->log);
    double *const scales = ARENA_NEW(question->arena, double, width);
    double *const values = ARENA_NEW(question->arena, double, width);
    double *const vectors = ARENA_NEW(question->arena, double, width *width);
    problem->rows = ARENA_NEW(question->arena, double, (width + 1) * width);
    problem->targets = ARENA_NEW(question->arena, double, width + 1);
    if (!arena_ok(question->arena, error)) {
        return false;
    }
    for (size_t i = 0; i < width; i++) {
        scales[i] = sqrt(moments->scatter[i * width + i]);
    }
    for (size_t cell = 0; cell < width * width; cell++) {
        const double scale = scales[cell / width] * scales[cell % width];
        vectors[cell] = scale > 0 ? moments->scatter[cell] / scale : 0;
    }
    if (!linalg_eigen(width, vectors, values, error)) {
        return false;
    }
    const Moments overall = statistics_overall(question->statistics);
    linalg_axpy(width, sqrt((double)overall.count), moments->mean, problem->rows);
    problem->targets[problem->count++] = sqrt((double)overall.count) * overall.mean;
    problem->left_out = overall.scatter;
    for (size_t k = 0; k < width && values[k] > 1e-13 * values[0]; k++) {
        double target = 0;
        for (size_t i = 0; i < width; i++) {
            const double loading = vectors[k * width + i];
            problem->rows[problem->count * width + i] = sqrt(values[k]) * loading * scales[i];
            target += scales[i] > 0 ? loading * moments->cross[i] / scales[i] : 0;
        }
        problem->targets[problem->count++] = target / sqrt(values[k]);
        problem->left_out -= target * target / values[k];
    }
    problem->left_out = fmax(problem->left_out, 0);
    return true;
}

/* Leaves the residuals in the targets. The second pass removes what rounding left of the first,
 * which matters where rewards are far from zero. */
static bool solve(const Question *question, const Condensed *problem, Regression *fit,
                  double *coefficients, Error *error) {
    const size_t width = fit->features.width;
    const Rows rows = {.data = problem->rows, .width = width, .count = problem->count};
    if (!row_space_find(&rows, &fit->space, error)) {
        return false;
    }
    fit->rank = fit->space.rank;
    double *const step = ARENA_NEW(question->arena, double, width);
    double *const coordinates = ARENA_NEW(question->arena, double, fit->rank);
    if (!arena_ok(question->arena, error)) {
        return false;
    }
    for (int pass = 0; pass < 2 && fit->rank > 0; pass++) {
        linalg_gemv(TRANSPOSED, rows.count, width, 1, rows.data, problem->targets, 0, step);
        row_space_coordinates(&fit->space, step, coordinates);
        linalg_gemv(AS_IS, width, fit->rank, 1, fit->space.map, coordinates, 0, step);
        linalg_gemv(AS_IS, rows.count, width, -1, rows.data, step, 1, problem->targets);
        linalg_axpy(width, 1, step, coefficients);
    }
    return true;
}

bool arm_has_row(const ScheduleLog *log, uint32_t arm) {
    return log->settings.kernel != KERNEL_PER_ROUND ||
           (arm < log->mean_kernel.arm_count && log->mean_kernel.counts[arm] > 0);
}

static void predict(const Question *question, const Regression *fit, const double *coefficients) {
    const Rows *const features = &fit->features;
    const bool is_fixed = log_row_width(question->log) == 0;
    for (uint32_t arm = 0; arm < features->count; arm++) {
        const double *const row = rows_at(features, arm);
        const bool spanned = fit->rank == features->width ||
                             (is_fixed && question->statistics->arms[arm].count > 0) ||
                             row_space_contains(&fit->space, row);
        /* Row by row, so that repeated rows tie exactly. */
        fit->estimates[arm] = spanned && arm_has_row(question->log, arm)
                                  ? linalg_dot(features->width, row, coefficients)
                                  : NAN;
    }
}

/* Σ n·(an arm's mean residual)². With a kernel every round its freedom is at most one an arm, and
 * taking it to be that errs on the side of not warning. */
static Variation misfit_of_rounds(const Question *question, const RowMoments *moments,
                                  const double *coefficients) {
    const size_t width = log_row_width(question->log);
    const double level = linalg_dot(width, moments->mean, coefficients);
    Variation misfit = {0};
    for (size_t arm = 0; arm < question->log->arm_count; arm++) {
        const Moments *const observed = &question->statistics->arms[arm];
        const double residual = observed->mean - level -
                                linalg_dot(width, moments->arm_means + arm * width, coefficients);
        misfit.squares += (double)observed->count * residual * residual;
        misfit.freedom += observed->count > 0;
    }
    return misfit;
}

static bool fit_features(const Question *question, Regression *fit, Error *error) {
    const bool is_fixed = log_row_width(question->log) == 0;
    double *const coefficients = ARENA_NEW(question->arena, double, fit->features.width);
    RowMoments moments = {0};
    Condensed problem = {0};
    const bool condensed = is_fixed ? condense_arms(question, &fit->features, &problem, error)
                                    : statistics_rows(question->statistics, question->log,
                                                      question->arena, &moments, error) &&
                                          condense_rounds(question, &moments, &problem, error);
    if (!condensed || !solve(question, &problem, fit, coefficients, error)) {
        return false;
    }
    predict(question, fit, coefficients);
    const double squares = linalg_dot(problem.count, problem.targets, problem.targets);
    fit->residual.squares = problem.left_out + squares;
    fit->misfit = is_fixed ? (Variation){squares, (double)(problem.count - fit->rank)}
                           : misfit_of_rounds(question, &moments, coefficients);
    return true;
}

static void fit_unrelated(const Question *question, Regression *fit) {
    for (size_t arm = 0; arm < question->log->arm_count; arm++) {
        const Moments *const observed = &question->statistics->arms[arm];
        fit->estimates[arm] = observed->count > 0 ? observed->mean : NAN;
        fit->rank += observed->count > 0;
        fit->residual.squares += observed->scatter;
    }
}

bool regression_fit(const Question *question, Regression *fit, Error *error) {
    const ScheduleLog *const log = question->log;
    *fit = (Regression){
        .features = {.data = log->kernel, .width = log_kernel_width(log), .count = log->arm_count},
        .estimates = ARENA_NEW(question->arena, double, log->arm_count),
    };
    const bool kernel_alone = question->query->ignore_prior && log_row_width(log) == 0;
    if (!arena_ok(question->arena, error) ||
        (!kernel_alone && !rows_of_features(log, &fit->features, &fit->feature_copy, error))) {
        return false;
    }
    if (fit->features.width == 0) {
        fit_unrelated(question, fit);
    } else if (!fit_features(question, fit, error)) {
        return false;
    }
    fit->residual.freedom = (double)question->statistics->count - (double)fit->rank;
    return true;
}

void regression_free(Regression *fit) {
    row_space_free(&fit->space);
    free(fit->feature_copy);
    *fit = (Regression){0};
}

double regression_variance(const Question *question, const Regression *fit, uint32_t arm,
                           double *scratch) {
    if (fit->features.width == 0) {
        return 1 / (double)question->statistics->arms[arm].count;
    }
    row_space_coordinates(&fit->space, rows_at(&fit->features, arm), scratch);
    return linalg_dot(fit->rank, scratch, scratch);
}

/* The F test of the misfit against the variation within arms. The latter borrows a little from the
 * whole residual, because a few repeats of right-or-wrong rewards are often all alike. */
static bool lacks_fit(const Question *question, const Regression *fit) {
    const double borrowed_freedom = 4;
    const double freedom = fit->residual.freedom - fit->misfit.freedom;
    const Moments overall = statistics_overall(question->statistics);
    const double rounding =
        1e-18 * overall.scatter + 1e-27 * (double)overall.count * overall.mean * overall.mean;
    if (fit->misfit.freedom < 1 || freedom < 1 || fit->misfit.squares <= rounding) {
        return false;
    }
    const double within = fmax(fit->residual.squares - fit->misfit.squares, 0) +
                          borrowed_freedom * fit->residual.squares / fit->residual.freedom;
    const double f =
        fit->misfit.squares / fit->misfit.freedom / (within / (freedom + borrowed_freedom));
    return fisher_tail(f, fit->misfit.freedom, freedom) < 0.001;
}

size_t regression_warn(const Question *question, const Regression *fit, Recommendation *answer) {
    const ScheduleLog *const log = question->log;
    ArmList unspanned = {0};
    ArmList rowless = {0};
    for (uint32_t arm = 0; arm < log->arm_count; arm++) {
        if (question->eligible[arm] && isnan(fit->estimates[arm])) {
            arm_list_add(arm_has_row(log, arm) ? &unspanned : &rowless, arm);
        }
    }
    if (unspanned.count > 0 && fit->features.width == 0) {
        add_finding(answer, FINDING_UNTRIED_ARMS, unspanned.arms, unspanned.count,
                    "The arms are unrelated, and no score has come for %zu of the %zu, such as "
                    "'%s'.",
                    unspanned.count, question->eligible_count, arm_id(question, unspanned.arms[0]));
    } else if (unspanned.count > 0) {
        add_finding(
            answer, FINDING_UNTRIED_ARMS, unspanned.arms, unspanned.count,
            "The features of the scored arms have rank %zu, and %zu of the %zu arms, such as '%s', "
            "lie outside their span.",
            fit->rank, unspanned.count, question->eligible_count,
            arm_id(question, unspanned.arms[0]));
    }
    if (rowless.count > 0) {
        add_finding(answer, FINDING_UNTRIED_ARMS, rowless.arms, rowless.count,
                    "No trial's kernel has had a row for %zu of the arms, such as '%s', so they "
                    "are left out of the ranking.",
                    rowless.count, arm_id(question, rowless.arms[0]));
    }
    if (lacks_fit(question, fit)) {
        add_finding(answer, FINDING_LACK_OF_FIT, NULL, 0,
                    "Lack of fit: the arms' observed means are further from what the kernel "
                    "predicts than noise explains (p < 0.001). This estimator, its intervals and "
                    "regret bound assume an exact kernel; estimator 'bayes' does not.");
    }
    return unspanned.count;
}
