#include "common/design/history/later_scores.h"

#include "common/base/arena.h"

#include <math.h>
#include <string.h>

/* Until the next fit tames it, a score counts as at most so many deviations from its arm's mean. */
static const double FURTHEST_SURPRISE = 6;
/* Of an arm's noise, so that no score is taken for exact. */
static const double LEAST_OWN_SHARE = 0.01;

/* Of an arm's score, beside its mean and the task's effect. */
static double own_variance(const PriorSummary *summary, const double *row) {
    double variance = row[PRIOR_RESIDUAL] * row[PRIOR_RESIDUAL];
    for (size_t column = PRIOR_FIELD_COUNT; column < prior_width(summary); column++) {
        variance += row[column] * row[column];
    }
    return variance;
}

typedef struct {
    double mean;
    double reach;
    double own;    /* variance */
    double effect; /* likewise, of the tasks */
    double precision;
    double pull;
} LaterArm;

typedef struct {
    bool has_later;
    double count;
    double surprise;
} LaterTask;

static LaterArm start_arm(const PriorSummary *summary, const double *row) {
    const double noise = row[PRIOR_NOISE] * row[PRIOR_NOISE];
    const double own = fmin(fmax(own_variance(summary, row), LEAST_OWN_SHARE * noise), noise);
    const double deviation = fmax(row[PRIOR_NOISE], summary->parameters[PRIOR_TYPICAL_NOISE]);
    return (LaterArm){.mean = row[PRIOR_MEAN],
                      .reach = FURTHEST_SURPRISE * (deviation + row[PRIOR_MEAN_ERROR]),
                      .own = own,
                      .effect = noise - own};
}

static double surprise_of(const LaterArm *arm, double score) {
    return fmax(-arm->reach, fmin(score - arm->mean, arm->reach));
}

static void weigh_scores(const History *history, size_t fitted, LaterArm *arms, LaterTask *tasks) {
    const Score *const end = history->scores + history->score_count;
    for (const Score *cell = history->scores + fitted; cell < end; cell++) {
        tasks[cell->task].has_later = true;
    }
    for (const Score *cell = history->scores; cell < end; cell++) {
        if (tasks[cell->task].has_later) {
            tasks[cell->task].count++;
            tasks[cell->task].surprise += surprise_of(&arms[cell->arm], cell->score);
        }
    }
    for (const Score *cell = history->scores + fitted; cell < end; cell++) {
        LaterArm *const arm = &arms[cell->arm];
        const LaterTask *const task = &tasks[cell->task];
        const double surprise = surprise_of(arm, cell->score);
        const double gain = arm->effect / ((task->count - 1) * arm->effect + arm->own);
        const double variance = arm->own * (1 + gain);
        arm->precision += 1 / variance;
        arm->pull += (surprise - gain * (task->surprise - surprise)) / variance;
    }
}

bool prior_add_later_scores(const PriorSummary *summary, const History *history, size_t fitted,
                            double *rows, Error *error) {
    const size_t width = prior_width(summary);
    Arena arena = {0};
    LaterArm *const arms = ARENA_NEW(&arena, LaterArm, history->arm_count);
    LaterTask *const tasks = ARENA_NEW(&arena, LaterTask, history->task_count);
    const bool ok = arena_ok(&arena, error);
    for (size_t arm = 0; ok && arm < history->arm_count; arm++) {
        arms[arm] = start_arm(summary, rows + arm * width);
    }
    if (ok) {
        weigh_scores(history, fitted, arms, tasks);
    }
    for (size_t arm = 0; ok && arm < history->arm_count; arm++) {
        double *const row = rows + arm * width;
        if (arms[arm].precision > 0) {
            const double doubt = row[PRIOR_MEAN_ERROR] * row[PRIOR_MEAN_ERROR];
            const double left = doubt / (1 + doubt * arms[arm].precision);
            row[PRIOR_MEAN] += left * arms[arm].pull;
            row[PRIOR_MEAN_ERROR] = sqrt(left);
        }
    }
    arena_free(&arena);
    return ok;
}

void prior_translate_row(const PriorSummary *from, const double *row, const PriorSummary *to,
                         double *translated) {
    const double noise = to->parameters[PRIOR_TYPICAL_NOISE];
    memset(translated, 0, prior_width(to) * sizeof *translated);
    translated[PRIOR_MEAN] = to->parameters[PRIOR_LEVEL];
    if (!prior_is_informative(from)) {
        translated[PRIOR_MEAN_ERROR] = translated[PRIOR_RESIDUAL] = translated[PRIOR_NOISE] = noise;
        return;
    }
    const double scale = noise / from->parameters[PRIOR_TYPICAL_NOISE];
    translated[PRIOR_MEAN] += scale * (row[PRIOR_MEAN] - from->parameters[PRIOR_LEVEL]);
    translated[PRIOR_MEAN_ERROR] = scale * row[PRIOR_MEAN_ERROR];
    translated[PRIOR_RESIDUAL] = scale * sqrt(own_variance(from, row));
    translated[PRIOR_NOISE] = scale * row[PRIOR_NOISE];
}
