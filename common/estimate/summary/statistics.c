#include "common/estimate/summary/statistics.h"

#include "common/base/limits.h"
#include "common/base/work.h"
#include "common/linalg/linalg.h"

#include <math.h>
#include <string.h>

/* The last of `extremes` drops out. They go from the furthest toward `sign` to the least far. */
static void rank_in(double extremes[static KEPT_EXTREMES], double sign, double value) {
    size_t place = KEPT_EXTREMES - 1;
    for (; place > 0 && sign * extremes[place - 1] < sign * value; place--) {
        extremes[place] = extremes[place - 1];
    }
    extremes[place] = value;
}

RunningStatistics statistics_start(Moments *arms, size_t arm_count) {
    RunningStatistics running = {.arm_count = arm_count, .arms = arms};
    for (size_t place = 0; place < KEPT_EXTREMES; place++) {
        running.extremes.highest[place] = -INFINITY;
        running.extremes.lowest[place] = INFINITY;
    }
    return running;
}

void statistics_advance(RunningStatistics *running, const CountedReward *items, size_t count) {
    RunningStatistics own = *running; /* which no store to an arm can change */
    for (size_t index = own.count; index < count; index++) {
        const CountedReward item = items[index];
        moments_add(&own.arms[item.arm], item.reward);
        if (item.reward > own.extremes.highest[KEPT_EXTREMES - 1]) {
            rank_in(own.extremes.highest, 1, item.reward);
        }
        if (item.reward < own.extremes.lowest[KEPT_EXTREMES - 1]) {
            rank_in(own.extremes.lowest, -1, item.reward);
        }
        /* NO_INDEX is below none, and the one after it is 0. */
        own.has_gone_back |= item.task < own.next_task;
        own.next_task = item.task + 1 > own.next_task ? item.task + 1 : own.next_task;
    }
    own.count = count;
    *running = own;
}

bool statistics_gather(Statistics *statistics, const ScheduleLog *log, const RewardList *list,
                       Arena *arena, Error *error) {
    Moments *const arms = ARENA_NEW(arena, Moments, log->arm_count);
    if (!arena_ok(arena, error)) {
        return false;
    }
    RunningStatistics running = statistics_start(arms, log->arm_count);
    if (list->settled != NULL) {
        running = *list->settled;
        running.arms = memcpy(arms, running.arms, running.arm_count * sizeof *arms);
    }
    statistics_advance(&running, list->items, list->count);
    *statistics = (Statistics){.count = list->count,
                               .arms = arms,
                               .extremes = running.extremes,
                               .may_share_tasks = running.has_gone_back,
                               .rewards = list->items,
                               .overall = moments_end(arms, log->arm_count)};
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
