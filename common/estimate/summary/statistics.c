#include "common/estimate/summary/statistics.h"

#include "common/base/limits.h"
#include "common/base/work.h"
#include "common/linalg/linalg.h"

#include <math.h>

/* The last of `extremes` drops out. They go from the furthest toward `sign` to the least far. */
static void rank_in(double extremes[static KEPT_EXTREMES], double sign, double value) {
    size_t place = KEPT_EXTREMES - 1;
    for (; place > 0 && sign * extremes[place - 1] < sign * value; place--) {
        extremes[place] = extremes[place - 1];
    }
    extremes[place] = value;
}

bool statistics_gather(Statistics *statistics, const ScheduleLog *log, const RewardList *list,
                       Arena *arena, Error *error) {
    Moments *const arms = ARENA_NEW(arena, Moments, log->arm_count);
    *statistics = (Statistics){.count = list->count, .arms = arms, .rewards = list->items};
    if (!arena_ok(arena, error)) {
        return false;
    }
    for (size_t place = 0; place < KEPT_EXTREMES; place++) {
        statistics->highest[place] = -INFINITY;
        statistics->lowest[place] = INFINITY;
    }
    uint32_t next_task = 0; /* NO_INDEX is never below it, and wraps around to leave it alone */
    bool goes_back = false;
    const CountedReward *const end = list->items + list->count;
    for (const CountedReward *item = list->items; item < end; item++) {
        const double reward = item->reward;
        moments_add(&arms[item->arm], reward);
        if (reward > statistics->highest[KEPT_EXTREMES - 1]) {
            rank_in(statistics->highest, 1, reward);
        }
        if (reward < statistics->lowest[KEPT_EXTREMES - 1]) {
            rank_in(statistics->lowest, -1, reward);
        }
        goes_back |= item->task < next_task;
        next_task = item->task + 1 > next_task ? item->task + 1 : next_task;
    }
    statistics->may_share_tasks = goes_back;
    statistics->overall = moments_end(arms, log->arm_count);
    return true;
}

static const double *pulled_row(const ScheduleLog *log, const CountedReward *item) {
    return log->round_rows + (item->round - 1) * log_row_width(log);
}

/* Rows are taken relative to the first, so that a column far from zero keeps its precision, and a
 * constant one has no scatter at all. */
static void find_row_means(const Statistics *statistics, const ScheduleLog *log,
                           const RowMoments *rows, double *shift) {
    const size_t width = log_row_width(log);
    const double *const origin = pulled_row(log, &statistics->rewards[0]);
    for (size_t index = 0; index < statistics->count; index++) {
        const double *const row = pulled_row(log, &statistics->rewards[index]);
        double *const of_arm = rows->arm_means + statistics->rewards[index].arm * width;
        for (size_t column = 0; column < width; column++) {
            of_arm[column] += row[column] - origin[column];
        }
    }
    for (size_t arm = 0; arm < log->arm_count; arm++) {
        linalg_axpy(width, 1, rows->arm_means + arm * width, shift);
    }
    for (size_t column = 0; column < width; column++) {
        shift[column] /= (double)statistics->count;
        rows->mean[column] = origin[column] + shift[column];
    }
    for (size_t arm = 0; arm < log->arm_count; arm++) {
        const double pulls = (double)statistics->arms[arm].count;
        double *const of_arm = rows->arm_means + arm * width;
        for (size_t column = 0; pulls > 0 && column < width; column++) {
            of_arm[column] = of_arm[column] / pulls - shift[column];
        }
    }
}

enum {
    SCATTER_BLOCK_ROWS = 1024 /* enough for syrk to run at full speed */
};

static bool add_scatter(const Statistics *statistics, const ScheduleLog *log, const double *shift,
                        double *block, const RowMoments *rows, Error *error) {
    const size_t width = log_row_width(log);
    const double *const origin = pulled_row(log, &statistics->rewards[0]);
    double rewards[SCATTER_BLOCK_ROWS];
    size_t filled = 0;
    for (size_t index = 0; index < statistics->count; index++) {
        const double *const row = pulled_row(log, &statistics->rewards[index]);
        for (size_t column = 0; column < width; column++) {
            block[filled * width + column] = row[column] - origin[column] - shift[column];
        }
        rewards[filled++] = statistics->rewards[index].reward - statistics->overall.mean;
        if (filled == SCATTER_BLOCK_ROWS || index + 1 == statistics->count) {
            linalg_syrk(filled, width, 1, block, 1, rows->scatter);
            linalg_gemv(TRANSPOSED, filled, width, 1, block, rewards, 1, rows->cross);
            filled = 0;
            if (!work_is_wanted(error)) {
                return false;
            }
        }
    }
    return true;
}

bool statistics_rows(const Statistics *statistics, const ScheduleLog *log, Arena *arena,
                     RowMoments *rows, Error *error) {
    const size_t width = log_row_width(log);
    *rows = (RowMoments){
        .mean = ARENA_NEW(arena, double, width),
        .scatter = ARENA_NEW(arena, double, width *width),
        .cross = ARENA_NEW(arena, double, width),
        .arm_means = ARENA_NEW(arena, double, log->arm_count *width),
    };
    double *const shift = ARENA_NEW(arena, double, width);
    double *const block = ARENA_NEW(arena, double, SCATTER_BLOCK_ROWS *width);
    if (!arena_ok(arena, error)) {
        return false;
    }
    if (statistics->count == 0) {
        return true;
    }
    find_row_means(statistics, log, rows, shift);
    return add_scatter(statistics, log, shift, block, rows, error);
}

/* Adds the round's share of the mean, and gives its leverage. */
static double add_dual(const ScheduleLog *log, const CountedReward *item, double *sums) {
    const size_t width = log_feature_width(log);
    if (width == 0) {
        const double inverse_probability = log->duals[item->round - 1];
        sums[item->arm] += inverse_probability * item->reward;
        return inverse_probability;
    }
    double features[LIMIT_DIMENSION + 2 + PRIOR_MAX_RANK];
    const double *row = features;
    if (log_row_width(log) > 0) {
        row = pulled_row(log, item);
    } else {
        log_feature_row(log, item->arm, features);
    }
    const double *const dual = log->duals + (item->round - 1) * width;
    linalg_axpy(width, item->reward, dual, sums);
    return fmin(fabs(linalg_dot(width, dual, row)), LIMIT_MAGNITUDE);
}

bool statistics_duals(const Statistics *statistics, const ScheduleLog *log, Arena *arena,
                      DualMoments *duals, Error *error) {
    const size_t width = log_feature_width(log) > 0 ? log_feature_width(log) : log->arm_count;
    *duals = (DualMoments){.mean = ARENA_NEW(arena, double, width)};
    if (!arena_ok(arena, error)) {
        return false;
    }
    for (size_t index = 0; index < statistics->count; index++) {
        moments_add(&duals->leverage, add_dual(log, &statistics->rewards[index], duals->mean));
    }
    for (size_t column = 0; column < width; column++) {
        duals->mean[column] /= (double)statistics->count;
    }
    moments_end(&duals->leverage, 1);
    return true;
}
