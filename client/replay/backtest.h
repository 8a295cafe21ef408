/* Many playthroughs of several methods on every group of a table, and their averages. */
#ifndef BLINDPICK_REPLAY_BACKTEST_H
#define BLINDPICK_REPLAY_BACKTEST_H

#include "client/replay/playthrough.h"
#include "client/replay/running_mean.h"

typedef struct {
    Protocol protocol;
    const ReplayMethod *methods;
    size_t method_count;
    size_t repeats; /* of each method on each group; at least 2 */
    size_t threads; /* the results do not depend on it */
} BacktestSpec;

/* Of one method on one group. */
typedef struct {
    RunningMean figures[MAX_BUDGETS][FIGURE_COUNT];
} GroupMeans;

typedef struct {
    GroupMeans *groups;   /* one for each played group */
    size_t arms_per_task; /* the most that a group had */
    CalibrationBin bins[CALIBRATION_BINS];
    RunningMean stopped;    /* 1 for a playthrough that stopped */
    RunningMean stopped_at; /* these two are over the playthroughs that stopped */
    RunningMean stopped_wrongly;
} MethodResult;

typedef struct {
    uint32_t group;
    size_t arm_count;
    size_t task_count;
    double gap;
    double history_only;
    double price_weight;
} PlayedGroup;

typedef struct {
    size_t group_count; /* at least 1. A group in which all arms are equally good is left out. */
    PlayedGroup *groups;
    MethodResult *methods;
    Arena arena;
} Backtest;

/* Release the result with backtest_free, also after a failure. */
bool backtest_run(const ScoreSet *set, const BacktestSpec *spec, Backtest *backtest, Error *error);
void backtest_free(Backtest *backtest);

typedef struct {
    double mean;  /* over repeats, then over groups */
    double error; /* its standard error over the repeats, for these very groups */
} Average;

Average backtest_average(const Backtest *backtest, size_t method, size_t budget, Figure figure);
double backtest_history_only(const Backtest *backtest);

#endif
