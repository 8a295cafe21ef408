/* Pooled least squares. On a spanner schedule it is equation 19 of the paper. */
#include "common/estimate/classic/regression.h"
#include "common/estimate/summary/distributions.h"
#include "common/estimate/verdict/regret_bound.h"
#include "common/linalg/linalg.h"

#include <math.h>

static void add_intervals(const Question *question, const Regression *fit, double *scratch,
                          Recommendation *answer) {
    /* Rewards that are all alike say nothing of how much the next one may differ. */
    if (fit->residual.freedom < 1 || fit->residual.squares <= 0 ||
        statistics_overall(question->statistics).scatter <= 0) {
        return;
    }
    const double unit_radius =
        student_90(fit->residual.freedom) * sqrt(fit->residual.squares / fit->residual.freedom);
    for (size_t place = 0; place < answer->ranking_count; place++) {
        RankedArm *const row = &answer->ranking[place];
        const double radius =
            unit_radius * sqrt(regression_variance(question, fit, row->arm, scratch));
        row->lower = row->estimate - radius;
        row->upper = row->estimate + radius;
    }
}

/* ‖u − u of the pick‖² under V⁻¹, for each arm. */
static bool distances_from(const Question *question, const Regression *fit, uint32_t pick,
                           double *distances, Error *error) {
    const Rows *const features = &fit->features;
    const size_t width = features->width;
    if (width == 0) {
        const Moments *const arms = question->statistics->arms;
        for (size_t arm = 0; arm < question->log->arm_count; arm++) {
            const bool differs = arm != pick && arms[arm].count > 0;
            distances[arm] =
                differs ? 1 / (double)arms[arm].count + 1 / (double)arms[pick].count : 0;
        }
        return true;
    }
    double *const block = ARENA_NEW(question->arena, double, ROWS_PER_BLOCK *width);
    double *const product = ARENA_NEW(question->arena, double, ROWS_PER_BLOCK * fit->rank);
    if (!arena_ok(question->arena, error)) {
        return false;
    }
    for (size_t first = 0; first < features->count; first += ROWS_PER_BLOCK) {
        const size_t count = rows_block_size(features, first);
        for (size_t row = 0; row < count; row++) {
            memcpy(block + row * width, rows_at(features, first + row), width * sizeof *block);
            linalg_axpy(width, -1, rows_at(features, pick), block + row * width);
        }
        linalg_gemm(AS_IS, AS_IS, count, fit->rank, width, 1, block, fit->space.map, 0, product);
        for (size_t row = 0; row < count; row++) {
            const double *const coordinates = product + row * fit->rank;
            distances[first + row] = linalg_dot(fit->rank, coordinates, coordinates);
        }
    }
    return true;
}

/* Hoeffding's inequality for each ordered pair of arms and each n, which share out the risk. */
static bool add_kernel_bound(const Question *question, const Regression *fit,
                             Recommendation *answer, Error *error) {
    const Settings *const settings = &question->log->settings;
    if (!settings->has_reward_range || settings->kernel == KERNEL_PER_ROUND ||
        question->log->requests.shortlist_count > 0 || answer->selected_count == 0) {
        return true;
    }
    const uint32_t pick = answer->selected[0];
    double *const distances = ARENA_NEW(question->arena, double, question->log->arm_count);
    if (!arena_ok(question->arena, error) ||
        !distances_from(question, fit, pick, distances, error)) {
        return false;
    }
    const double range = settings->reward_range[1] - settings->reward_range[0];
    const double arms = (double)question->log->arm_count;
    const double n = (double)question->statistics->count;
    const double radius = range * sqrt(log(arms * arms * n * (n + 1) / REGRET_BOUND_RISK) / 2);
    double bound = 0;
    for (size_t arm = 0; arm < question->log->arm_count; arm++) {
        if (question->eligible[arm]) {
            const double lead = question->sign * (fit->estimates[arm] - fit->estimates[pick]);
            const double saving = cost_of(question, pick) - cost_of(question, arm);
            bound = fmax(bound, fmin(lead + radius * sqrt(distances[arm]), range) + saving);
        }
    }
    answer->regret_bound = bound;
    return true;
}

static bool answer_from(const Question *question, const Regression *fit, Recommendation *answer,
                        Error *error) {
    double *const scratch = ARENA_NEW(question->arena, double, fit->rank);
    if (!arena_ok(question->arena, error) || !rank_arms(question, fit->estimates, answer, error)) {
        return false;
    }
    add_intervals(question, fit, scratch, answer);
    if (regression_warn(question, fit, answer) > 0) {
        answer->selected_count = 0;
    }
    return add_kernel_bound(question, fit, answer, error);
}

bool least_squares_recommend(const Question *question, Recommendation *answer, Error *error) {
    Regression fit;
    const bool ok =
        regression_fit(question, &fit, error) && answer_from(question, &fit, answer, error);
    regression_free(&fit);
    return ok;
}
