#include "client/replay/backtest.h"

#include "client/replay/parallel.h"

#include <stdio.h>

enum {
    /* Playthroughs are tallied in order after each batch, so that threads cannot change a sum. */
    PLAYTHROUGHS_PER_BATCH = 16384
};

typedef struct {
    const ScoreSet *set;
    const BacktestSpec *spec;
    Backtest *backtest;
    Fold *folds; /* one a group of the set */
    size_t first_playthrough;
    Playthrough *playthroughs; /* of the current batch */
} BacktestBatch;

typedef struct {
    size_t method;
    size_t played_group;
    size_t repeat;
} PlaythroughPlace;

static PlaythroughPlace place_of(const BacktestBatch *work, size_t playthrough) {
    const size_t methods = work->spec->method_count;
    const size_t groups = work->backtest->group_count;
    return (PlaythroughPlace){playthrough % methods, playthrough / methods % groups,
                              playthrough / methods / groups};
}

static bool make_fold(void *context, size_t group, Error *error) {
    const BacktestBatch *const work = context;
    const bool with_prior = work->spec->protocol.history != HISTORY_NONE;
    return fold_make(work->set, (uint32_t)group, with_prior, &work->folds[group], error);
}

static bool play_playthrough(void *context, size_t number, Error *error) {
    const BacktestBatch *const work = context;
    const PlaythroughPlace place = place_of(work, work->first_playthrough + number);
    const uint32_t group = work->backtest->groups[place.played_group].group;
    const ReplayMethod *const method = &work->spec->methods[place.method];
    return playthrough_play(work->set, &work->folds[group], &work->spec->protocol, method,
                            (uint64_t)group << 32 | place.repeat, &work->playthroughs[number],
                            error) ||
           FAIL_AT(error, "%s + %s", SCHEDULE_NAMES[method->schedule],
                   ESTIMATOR_NAMES[method->estimator]);
}

static void tally_playthrough(const BacktestBatch *work, size_t number) {
    const PlaythroughPlace place = place_of(work, work->first_playthrough + number);
    const Playthrough *const playthrough = &work->playthroughs[number];
    MethodResult *const result = &work->backtest->methods[place.method];
    for (size_t budget = 0; budget < work->spec->protocol.budget_count; budget++) {
        for (size_t figure = 0; figure < FIGURE_COUNT; figure++) {
            running_mean_add(&result->groups[place.played_group].figures[budget][figure],
                             playthrough->figures[budget][figure]);
        }
    }
    if (playthrough->arms_per_task > result->arms_per_task) {
        result->arms_per_task = playthrough->arms_per_task;
    }
    double looks = 0;
    for (size_t bin = 0; bin < CALIBRATION_BINS; bin++) {
        looks += playthrough->bins[bin].looks;
        result->bins[bin].looks += playthrough->bins[bin].looks;
        result->bins[bin].claimed += playthrough->bins[bin].claimed;
        result->bins[bin].within += playthrough->bins[bin].within;
    }
    if (looks > 0) {
        running_mean_add(&result->stopped, playthrough->stopped_at > 0);
    }
    if (playthrough->stopped_at > 0) {
        running_mean_add(&result->stopped_at, (double)playthrough->stopped_at);
        running_mean_add(&result->stopped_wrongly, playthrough->stopped_wrongly);
    }
}

static bool check_task_size(const BacktestSpec *spec, const Fold *fold, Error *error) {
    for (size_t method = 0; method < spec->method_count; method++) {
        if (spec->methods[method].arms_per_task > fold->arm_count) {
            return FAIL(error, ERROR_INVALID,
                        "a task cannot go to %zu arms: a group has only %zu arms",
                        spec->methods[method].arms_per_task, fold->arm_count);
        }
    }
    return true;
}

static bool choose_groups(const BacktestBatch *work, Error *error) {
    Backtest *const backtest = work->backtest;
    for (uint32_t group = 0; group < work->set->group_count; group++) {
        const Fold *const fold = &work->folds[group];
        if (fold->gap > 0) {
            if (!check_task_size(work->spec, fold, error)) {
                return false;
            }
            backtest->groups[backtest->group_count++] =
                (PlayedGroup){group,
                              fold->arm_count,
                              fold->task_count,
                              fold->gap,
                              playthrough_history_only(fold, work->spec->protocol.history),
                              fold->price_weight};
        }
    }
    if (backtest->group_count == 0) {
        return FAIL(error, ERROR_INVALID,
                    "there is no best arm to find: no group has two arms whose mean scores differ");
    }
    for (size_t method = 0; method < work->spec->method_count; method++) {
        backtest->methods[method].groups =
            ARENA_NEW(&backtest->arena, GroupMeans, backtest->group_count);
    }
    return arena_ok(&backtest->arena, error);
}

static bool play_playthroughs(BacktestBatch *work, Arena *scratch, Error *error) {
    const BacktestSpec *const spec = work->spec;
    const size_t total = spec->method_count * work->backtest->group_count * spec->repeats;
    const size_t batch = total < PLAYTHROUGHS_PER_BATCH ? total : PLAYTHROUGHS_PER_BATCH;
    work->playthroughs = ARENA_NEW(scratch, Playthrough, batch);
    if (!arena_ok(scratch, error)) {
        return false;
    }
    for (; work->first_playthrough < total; work->first_playthrough += batch) {
        const size_t count =
            total - work->first_playthrough < batch ? total - work->first_playthrough : batch;
        char label[96];
        snprintf(label, sizeof label, "runs %zu to %zu of %zu", work->first_playthrough + 1,
                 work->first_playthrough + count, total);
        if (!parallel_run(play_playthrough, work, count, spec->threads,
                          batch < total ? label : "runs", error)) {
            return false;
        }
        for (size_t number = 0; number < count; number++) {
            tally_playthrough(work, number);
        }
    }
    return true;
}

bool backtest_run(const ScoreSet *set, const BacktestSpec *spec, Backtest *backtest, Error *error) {
    *backtest = (Backtest){0};
    backtest->groups = ARENA_NEW(&backtest->arena, PlayedGroup, set->group_count);
    backtest->methods = ARENA_NEW(&backtest->arena, MethodResult, spec->method_count);
    Arena scratch = {0};
    BacktestBatch work = {set, spec, backtest,
                          .folds = ARENA_NEW(&scratch, Fold, set->group_count)};
    const bool ok =
        arena_ok(&backtest->arena, error) && arena_ok(&scratch, error) &&
        parallel_run(make_fold, &work, set->group_count, spec->threads, "histories", error) &&
        choose_groups(&work, error) && play_playthroughs(&work, &scratch, error);
    for (size_t group = 0; work.folds != NULL && group < set->group_count; group++) {
        fold_free(&work.folds[group]);
    }
    arena_free(&scratch);
    return ok;
}

void backtest_free(Backtest *backtest) {
    arena_free(&backtest->arena);
}

Average backtest_average(const Backtest *backtest, size_t method, size_t budget, Figure figure) {
    RunningMean means = {0};
    double variance = 0;
    for (size_t group = 0; group < backtest->group_count; group++) {
        const RunningMean *const running =
            &backtest->methods[method].groups[group].figures[budget][figure];
        running_mean_add(&means, running_mean_value(running));
        variance += running->count > 0 ? pow(running_mean_error(running), 2) : 0;
    }
    return (Average){running_mean_value(&means),
                     means.count > 0 ? sqrt(variance) / means.count : NAN};
}

double backtest_history_only(const Backtest *backtest) {
    RunningMean regret = {0};
    for (size_t group = 0; group < backtest->group_count; group++) {
        running_mean_add(&regret, backtest->groups[group].history_only);
    }
    return regret.mean;
}
