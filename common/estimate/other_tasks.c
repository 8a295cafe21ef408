#include "common/estimate/other_tasks.h"

#include "common/schedule/prior_columns.h"

#include <math.h>

enum {
    /* Each takes out most of what is left of the tasks' difficulty. */
    SWEEPS = 20
};

/* score = the arm's mean + the task's effect + a residual. */
typedef struct {
    double *counts; /* by arm */
    double *means;
    double arms; /* that have a score */
    double level;
    double spread;   /* this and the next two are variances: of the means, */
    double noise;    /* of an arm's scores, */
    double residual; /* and of those without the tasks' effects */
} OtherFit;

/* Moves the means toward those without the tasks' effects, and returns the residuals' squares. An
 * effect is shrunk as if one more arm had shown none, so a task of a single arm still counts. */
static double sweep(const CountedReward *scores, size_t count, size_t arm_count, OtherFit *fit,
                    double *steps) {
    memset(steps, 0, arm_count * sizeof *steps);
    double squares = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        double sum = 0;
        for (; end < count && scores[end].task == scores[first].task; end++) {
            sum += scores[end].reward - fit->means[scores[end].arm];
        }
        for (size_t i = first; i < end; i++) {
            const double deviation = scores[i].reward - fit->means[scores[i].arm];
            const double residual = deviation - sum / (double)(end - first + 1);
            steps[scores[i].arm] += residual / fit->counts[scores[i].arm];
            squares += residual * deviation;
        }
    }
    for (size_t arm = 0; arm < arm_count; arm++) {
        fit->means[arm] += steps[arm];
    }
    return squares;
}

static bool fit_scores(const CountedReward *scores, size_t count, size_t arm_count, OtherFit *fit,
                       Arena *arena) {
    *fit = (OtherFit){.counts = ARENA_NEW(arena, double, arm_count),
                      .means = ARENA_NEW(arena, double, arm_count)};
    double *const steps = ARENA_NEW(arena, double, arm_count);
    if (fit->counts == NULL || fit->means == NULL || steps == NULL) {
        return false;
    }
    double scatter = 0;
    for (const CountedReward *score = scores; score < scores + count; score++) {
        const double step = score->reward - fit->means[score->arm];
        fit->means[score->arm] += step / ++fit->counts[score->arm];
        scatter += step * (score->reward - fit->means[score->arm]);
    }
    double squares = 0;
    for (unsigned turn = 0; turn < SWEEPS; turn++) {
        squares = sweep(scores, count, arm_count, fit, steps);
    }
    for (size_t arm = 0; arm < arm_count; arm++) {
        if (fit->counts[arm] > 0) {
            const double step = fit->means[arm] - fit->level;
            fit->level += step / ++fit->arms;
            fit->spread += step * (fit->means[arm] - fit->level);
        }
    }
    /* One more deviation, of the next larger size, keeps a variance from being 0. */
    const double freedom = (double)count - fit->arms + 1;
    fit->spread /= fit->arms;
    fit->noise = (scatter + fit->spread) / freedom;
    fit->residual = (squares + fit->noise) / freedom;
    return fit->spread > 0;
}

/* A prior that knows the scale of the scores, and nothing of any one arm. */
static void start_prior(const OtherFit *fit, ScheduleLog *view) {
    for (size_t arm = 0; arm < view->arm_count; arm++) {
        double *const row = view->prior + arm * PRIOR_FIELD_COUNT;
        row[PRIOR_MEAN] = fit->level;
        row[PRIOR_MEAN_ERROR] = sqrt(fit->spread + fit->noise);
        row[PRIOR_RESIDUAL] = sqrt(fit->residual);
        row[PRIOR_NOISE] = sqrt(fit->noise);
    }
}

/* Only differences between arms carry over, in units of the noise, since a prior may be in others.
 */
static void update_prior(const OtherFit *fit, ScheduleLog *view) {
    const size_t width = log_prior_width(view);
    const double unit = view->settings.prior.parameters[PRIOR_TYPICAL_NOISE] / sqrt(fit->noise);
    double level = 0;
    for (size_t arm = 0; arm < view->arm_count; arm++) {
        level += fit->counts[arm] > 0 ? view->prior[arm * width + PRIOR_MEAN] / fit->arms : 0;
    }
    for (size_t arm = 0; arm < view->arm_count; arm++) {
        if (fit->counts[arm] == 0) {
            continue;
        }
        double *const row = view->prior + arm * width;
        const double error =
            unit * sqrt(fit->residual / fit->counts[arm] + USUAL_SHARE * fit->noise);
        const double both = hypot(row[PRIOR_MEAN_ERROR], error);
        const double weight = pow(row[PRIOR_MEAN_ERROR] / both, 2);
        row[PRIOR_MEAN] +=
            weight * (level + unit * (fit->means[arm] - fit->level) - row[PRIOR_MEAN]);
        row[PRIOR_MEAN_ERROR] *= error / both;
    }
}

const ScheduleLog *other_tasks_join_prior(const ScheduleLog *log, const RewardList *list,
                                          Arena *arena) {
    OtherFit fit;
    if (list->other_count == 0 ||
        !fit_scores(list->items + list->count, list->other_count, log->arm_count, &fit, arena)) {
        return log;
    }
    const bool has_prior = prior_is_informative(&log->settings.prior);
    const size_t values = log->arm_count * (has_prior ? log_prior_width(log) : PRIOR_FIELD_COUNT);
    ScheduleLog *const view = ARENA_NEW(arena, ScheduleLog, 1);
    double *const rows = ARENA_NEW(arena, double, values);
    if (view == NULL || rows == NULL) {
        return log;
    }
    *view = *log;
    view->prior = rows;
    if (has_prior) {
        memcpy(rows, log->prior, values * sizeof *rows);
    } else {
        view->settings.prior = (PriorSummary){
            .from_history = true,
            .parameters = {[PRIOR_LEVEL] = fit.level, [PRIOR_TYPICAL_NOISE] = sqrt(fit.noise)}};
        start_prior(&fit, view);
    }
    update_prior(&fit, view);
    return view;
}
