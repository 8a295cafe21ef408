#include "client/replay/fold.h"

#include "client/replay/running_mean.h"
#include "common/base/ids.h"

#include <math.h>
#include <stdlib.h>

static int compare_cells(const void *left, const void *right) {
    const Score *const a = left;
    const Score *const b = right;
    if (a->arm != b->arm) {
        return a->arm < b->arm ? -1 : 1;
    }
    return (a->task > b->task) - (a->task < b->task);
}

static bool is_played(const ScoreSet *set, uint32_t group, Score cell) {
    return set->group_of_task[cell.task] == group &&
           (set->prices == NULL || set->prices[cell.arm] <= set->max_price);
}

static size_t count_scores_in(const ScoreSet *set, uint32_t group) {
    size_t count = 0;
    for (size_t i = 0; i < set->scores->score_count; i++) {
        count += is_played(set, group, set->scores->scores[i]);
    }
    return count;
}

/* Averages repeated cells and numbers the arms. `scores` are sorted, under the table's numbers. */
static void index_scores(Fold *fold, size_t count, uint32_t *arm_in_fold) {
    size_t kept = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        Score cell = fold->scores[first];
        for (end = first + 1; end < count && compare_cells(&cell, &fold->scores[end]) == 0; end++) {
            cell.score += (fold->scores[end].score - cell.score) / (double)(end - first + 1);
        }
        if (arm_in_fold[cell.arm] == NO_INDEX) {
            arm_in_fold[cell.arm] = (uint32_t)fold->arm_count;
            fold->table_arms[fold->arm_count++] = cell.arm;
        }
        cell.arm = arm_in_fold[cell.arm];
        fold->scores[kept++] = cell;
        fold->starts[fold->arm_count] = kept;
    }
}

static void find_shortfalls(Fold *fold, double sign) {
    double best = -INFINITY;
    for (size_t arm = 0; arm < fold->arm_count; arm++) {
        double total = 0;
        for (size_t i = fold->starts[arm]; i < fold->starts[arm + 1]; i++) {
            total += fold->scores[i].score;
        }
        fold->means[arm] = total / (double)(fold->starts[arm + 1] - fold->starts[arm]);
        best = fmax(best, sign * fold->means[arm]);
    }
    for (size_t arm = 0; arm < fold->arm_count; arm++) {
        fold->shortfalls[arm] = best - sign * fold->means[arm];
        fold->gap += fold->shortfalls[arm] / (double)fold->arm_count;
    }
    if (fold->gap <= 1e-14 * fabs(best)) {
        fold->gap = 0;
    }
}

static bool find_price_weight(const ScoreSet *set, Fold *fold, Error *error) {
    fold->price_weight = set->price_weight;
    if (!set->weight_is_relative || fold->arm_count == 0) {
        return true;
    }
    double best = -INFINITY;
    RunningMean average = {0};
    for (size_t arm = 0; arm < fold->arm_count; arm++) {
        const double merit = fold->history_merits[arm];
        best = fmax(best, merit);
        running_mean_add(&average, isfinite(merit) ? merit : NAN);
    }
    fold->price_weight *= fmax(best - average.mean, 0) / set->mean_price;
    return average.count > 0 ||
           FAIL(error, ERROR_INVALID,
                "--price-units is measured on the history, and a group has none: give "
                "--price-weight");
}

static double cost_of(const ScoreSet *set, const Fold *fold, size_t arm) {
    return set->prices == NULL ? 0 : fold->price_weight * set->prices[fold->table_arms[arm]];
}

static void count_costs(const ScoreSet *set, Fold *fold) {
    double least = INFINITY;
    for (size_t arm = 0; arm < fold->arm_count; arm++) {
        least = fmin(least, fold->shortfalls[arm] + cost_of(set, fold, arm));
        fold->history_merits[arm] -= cost_of(set, fold, arm);
    }
    for (size_t arm = 0; fold->gap > 0 && arm < fold->arm_count; arm++) {
        fold->regrets[arm] = (fold->shortfalls[arm] + cost_of(set, fold, arm) - least) / fold->gap;
    }
}

/* The scores outside the group, with only the tasks that have some. */
static void gather_history(const ScoreSet *set, uint32_t group, const uint32_t *arm_in_fold,
                           uint32_t *task_numbers, uint32_t *task_groups, History *history) {
    history->group_count = set->scores->group_count;
    history->task_groups = task_groups;
    for (size_t i = 0; i < set->scores->score_count; i++) {
        const Score cell = set->scores->scores[i];
        if (set->group_of_task[cell.task] != group && arm_in_fold[cell.arm] != NO_INDEX) {
            if (task_numbers[cell.task] == 0) {
                task_groups[history->task_count] =
                    history->group_count > 0 ? set->scores->task_groups[cell.task] : 0;
                task_numbers[cell.task] = (uint32_t)++history->task_count;
            }
            history->scores[history->score_count++] =
                (Score){arm_in_fold[cell.arm], task_numbers[cell.task] - 1, cell.score};
        }
    }
}

/* An arm's mean lead over the others on the same tasks. Without missing cells that ranks the arms
 * as their plain means do. */
static bool find_history_merits(const History *history, double sign, double *merits, Arena *scratch,
                                Error *error) {
    double *const task_totals = ARENA_NEW(scratch, double, history->task_count);
    double *const task_counts = ARENA_NEW(scratch, double, history->task_count);
    double *const arm_counts = ARENA_NEW(scratch, double, history->arm_count);
    if (!arena_ok(scratch, error)) {
        return false;
    }
    const Score *const end = history->scores + history->score_count;
    for (const Score *cell = history->scores; cell < end; cell++) {
        task_totals[cell->task] += cell->score;
        task_counts[cell->task]++;
    }
    for (const Score *cell = history->scores; cell < end; cell++) {
        merits[cell->arm] += cell->score - task_totals[cell->task] / task_counts[cell->task];
        arm_counts[cell->arm]++;
    }
    for (size_t arm = 0; arm < history->arm_count; arm++) {
        merits[arm] = arm_counts[arm] > 0 ? sign * merits[arm] / arm_counts[arm] : -INFINITY;
    }
    return true;
}

static bool fill_fold(const ScoreSet *set, uint32_t group, bool with_prior, Fold *fold,
                      Arena *scratch, Error *error) {
    const History *const table = set->scores;
    const size_t count = count_scores_in(set, group);
    fold->table_arms = ARENA_NEW(&fold->arena, uint32_t, table->arm_count);
    fold->tasks = ARENA_NEW(&fold->arena, uint32_t, table->task_count);
    fold->scores = ARENA_NEW(&fold->arena, Score, count);
    fold->starts = ARENA_NEW(&fold->arena, size_t, table->arm_count + 1);
    fold->means = ARENA_NEW(&fold->arena, double, table->arm_count);
    fold->shortfalls = ARENA_NEW(&fold->arena, double, table->arm_count);
    fold->regrets = ARENA_NEW(&fold->arena, double, table->arm_count);
    fold->history_merits = ARENA_NEW(&fold->arena, double, table->arm_count);
    uint32_t *const arm_in_fold = ARENA_NEW(scratch, uint32_t, table->arm_count);
    uint32_t *const task_numbers = ARENA_NEW(scratch, uint32_t, table->task_count);
    uint32_t *const task_groups = ARENA_NEW(scratch, uint32_t, table->task_count);
    History history = {.scores = ARENA_NEW(scratch, Score, table->score_count - count)};
    if (!arena_ok(&fold->arena, error) || !arena_ok(scratch, error)) {
        return false;
    }
    for (uint32_t task = 0; task < table->task_count; task++) {
        if (set->group_of_task[task] == group) {
            fold->tasks[fold->task_count++] = task;
        }
    }
    for (size_t i = 0, kept = 0; i < table->score_count; i++) {
        if (is_played(set, group, table->scores[i])) {
            fold->scores[kept++] = table->scores[i];
        }
    }
    for (size_t arm = 0; arm < table->arm_count; arm++) {
        arm_in_fold[arm] = NO_INDEX;
    }
    qsort(fold->scores, count, sizeof *fold->scores, compare_cells);
    index_scores(fold, count, arm_in_fold);
    find_shortfalls(fold, goal_sign(set->goal));
    history.arm_count = fold->arm_count;
    gather_history(set, group, arm_in_fold, task_numbers, task_groups, &history);
    if (!find_history_merits(&history, goal_sign(set->goal), fold->history_merits, scratch,
                             error) ||
        !find_price_weight(set, fold, error)) {
        return false;
    }
    count_costs(set, fold);
    return !with_prior || history.score_count == 0 ||
           prior_fit(fold->arm_count, &history, NULL, &fold->prior, error);
}

bool fold_make(const ScoreSet *set, uint32_t group, bool with_prior, Fold *fold, Error *error) {
    *fold = (Fold){0};
    Arena scratch = {0};
    const bool ok = fill_fold(set, group, with_prior, fold, &scratch, error);
    arena_free(&scratch);
    return ok;
}

void fold_free(Fold *fold) {
    prior_fit_free(&fold->prior);
    arena_free(&fold->arena);
}

double fold_score(const Fold *fold, uint32_t arm, size_t place, Random *random) {
    const Score *const own = fold->scores + fold->starts[arm];
    const size_t count = fold->starts[arm + 1] - fold->starts[arm];
    if (count == fold->task_count) {
        return own[place].score;
    }
    const Score wanted = {.arm = arm, .task = fold->tasks[place]};
    const Score *const found = bsearch(&wanted, own, count, sizeof *own, compare_cells);
    if (found != NULL) {
        return found->score;
    }
    return random == NULL ? fold->means[arm] : own[random_below(random, count)].score;
}
