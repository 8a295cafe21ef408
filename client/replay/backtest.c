#include "client/replay/backtest.h"

#include "client/replay/parallel.h"

#include <stdio.h>

enum {
    /* Trials are tallied in order after each batch, so that threads cannot change a sum. */
    TRIALS_PER_BATCH = 16384
};

typedef struct {
    const ScoreSet *set;
    const Plan *plan;
    Backtest *backtest;
    Fold *folds; /* one a group of the set */
    size_t first_trial;
    Trial *trials; /* of the current batch */
} Work;

typedef struct {
    size_t method;
    size_t played_group;
    size_t repeat;
} TrialPlace;

static TrialPlace place_of(const Work *work, size_t trial) {
    const size_t methods = work->plan->method_count;
    const size_t groups = work->backtest->group_count;
    return (TrialPlace){trial % methods, trial / methods % groups, trial / methods / groups};
}

static bool make_fold(void *context, size_t group, Error *error) {
    const Work *const work = context;
    const bool with_prior = work->plan->protocol.history != HISTORY_NONE;
    return fold_make(work->set, (uint32_t)group, with_prior, &work->folds[group], error);
}

static bool play_trial(void *context, size_t number, Error *error) {
    const Work *const work = context;
    const TrialPlace place = place_of(work, work->first_trial + number);
    const uint32_t group = work->backtest->groups[place.played_group].group;
    const Method *const method = &work->plan->methods[place.method];
    return trial_play(work->set, &work->folds[group], &work->plan->protocol, method,
                      (uint64_t)group << 32 | place.repeat, &work->trials[number], error) ||
           FAIL_AT(error, "%s + %s", SCHEDULE_NAMES[method->schedule],
                   ESTIMATOR_NAMES[method->estimator]);
}

static void tally_trial(const Work *work, size_t number) {
    const TrialPlace place = place_of(work, work->first_trial + number);
    const Trial *const trial = &work->trials[number];
    MethodResult *const result = &work->backtest->methods[place.method];
    for (size_t budget = 0; budget < work->plan->protocol.budget_count; budget++) {
        for (size_t figure = 0; figure < FIGURE_COUNT; figure++) {
            tally_add(&result->groups[place.played_group].figures[budget][figure],
                      trial->figures[budget][figure]);
        }
    }
    double looks = 0;
    for (size_t bin = 0; bin < CALIBRATION_BINS; bin++) {
        looks += trial->bins[bin].looks;
        result->bins[bin].looks += trial->bins[bin].looks;
        result->bins[bin].claimed += trial->bins[bin].claimed;
        result->bins[bin].within += trial->bins[bin].within;
    }
    if (looks > 0) {
        tally_add(&result->stopped, trial->stopped_at > 0);
    }
    if (trial->stopped_at > 0) {
        tally_add(&result->stopped_at, (double)trial->stopped_at);
        tally_add(&result->stopped_wrongly, trial->stopped_wrongly);
    }
}

static bool check_task_size(const Plan *plan, const Fold *fold, Error *error) {
    for (size_t method = 0; method < plan->method_count; method++) {
        if (plan->methods[method].arms_per_task > fold->arm_count) {
            return FAIL(error, ERROR_INVALID,
                        "a task cannot go to %zu arms: a group has only %zu arms",
                        plan->methods[method].arms_per_task, fold->arm_count);
        }
    }
    return true;
}

static bool choose_groups(const Work *work, Error *error) {
    Backtest *const backtest = work->backtest;
    for (uint32_t group = 0; group < work->set->group_count; group++) {
        const Fold *const fold = &work->folds[group];
        if (fold->gap > 0) {
            if (!check_task_size(work->plan, fold, error)) {
                return false;
            }
            backtest->groups[backtest->group_count++] =
                (PlayedGroup){group, fold->arm_count, fold->task_count, fold->gap,
                              trial_history_only(fold, work->plan->protocol.history)};
        }
    }
    if (backtest->group_count == 0) {
        return FAIL(error, ERROR_INVALID,
                    "there is no best arm to find: no group has two arms whose mean scores differ");
    }
    for (size_t method = 0; method < work->plan->method_count; method++) {
        backtest->methods[method].groups =
            ARENA_NEW(&backtest->arena, GroupTallies, backtest->group_count);
    }
    return arena_ok(&backtest->arena, error);
}

static bool play_trials(Work *work, Arena *scratch, Error *error) {
    const Plan *const plan = work->plan;
    const size_t total = plan->method_count * work->backtest->group_count * plan->repeats;
    const size_t batch = total < TRIALS_PER_BATCH ? total : TRIALS_PER_BATCH;
    work->trials = ARENA_NEW(scratch, Trial, batch);
    if (!arena_ok(scratch, error)) {
        return false;
    }
    for (; work->first_trial < total; work->first_trial += batch) {
        const size_t count = total - work->first_trial < batch ? total - work->first_trial : batch;
        char label[96];
        snprintf(label, sizeof label, "runs %zu to %zu of %zu", work->first_trial + 1,
                 work->first_trial + count, total);
        if (!parallel_run(play_trial, work, count, plan->threads, batch < total ? label : "runs",
                          error)) {
            return false;
        }
        for (size_t number = 0; number < count; number++) {
            tally_trial(work, number);
        }
    }
    return true;
}

bool backtest_run(const ScoreSet *set, const Plan *plan, Backtest *backtest, Error *error) {
    *backtest = (Backtest){0};
    backtest->groups = ARENA_NEW(&backtest->arena, PlayedGroup, set->group_count);
    backtest->methods = ARENA_NEW(&backtest->arena, MethodResult, plan->method_count);
    Arena scratch = {0};
    Work work = {set, plan, backtest, .folds = ARENA_NEW(&scratch, Fold, set->group_count)};
    const bool ok =
        arena_ok(&backtest->arena, error) && arena_ok(&scratch, error) &&
        parallel_run(make_fold, &work, set->group_count, plan->threads, "histories", error) &&
        choose_groups(&work, error) && play_trials(&work, &scratch, error);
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
    Tally means = {0};
    double variance = 0;
    for (size_t group = 0; group < backtest->group_count; group++) {
        const Tally *const tally = &backtest->methods[method].groups[group].figures[budget][figure];
        tally_add(&means, tally_mean(tally));
        variance += tally->count > 0 ? pow(tally_error(tally), 2) : 0;
    }
    return (Average){tally_mean(&means), means.count > 0 ? sqrt(variance) / means.count : NAN};
}

double backtest_history_only(const Backtest *backtest) {
    Tally regret = {0};
    for (size_t group = 0; group < backtest->group_count; group++) {
        tally_add(&regret, backtest->groups[group].history_only);
    }
    return regret.mean;
}
