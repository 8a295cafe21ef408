#include "common/design/history/taming.h"

#include "common/base/order.h"
#include "common/design/constants.h"

#include <math.h>

enum {
    /* With fewer, the upper quartile is the largest. */
    LEAST_TASKS = 4,
    LEAST_TASK_SCORES = 3
};

/* Of one task's scores. The spread leaves out the furthest tenth, and at least one. */
typedef struct {
    size_t first;
    size_t count;
    double median;
    double spread;
    bool is_wild;
} TaskScale;

static void measure_tasks(const History *history, TaskScale *tasks, double *values) {
    const Score *const end = history->scores + history->score_count;
    for (const Score *cell = history->scores; cell < end; cell++) {
        tasks[cell->task].first++;
    }
    for (size_t task = 1; task < history->task_count; task++) {
        tasks[task].first += tasks[task - 1].first;
    }
    for (const Score *cell = history->scores; cell < end; cell++) {
        values[--tasks[cell->task].first] = cell->score;
        tasks[cell->task].count++;
    }
    for (TaskScale *task = tasks; task < tasks + history->task_count; task++) {
        double *const own = values + task->first;
        if (task->count >= LEAST_TASK_SCORES) {
            task->median = order_nth_largest(own, task->count, task->count / 2);
            for (size_t index = 0; index < task->count; index++) {
                own[index] = fabs(own[index] - task->median);
            }
            task->spread = order_nth_largest(own, task->count, (task->count + 9) / 10);
        }
    }
}

/* The spread and the median of a usual task, and how far one reaches from that median. */
typedef struct {
    double median;
    double spread;
    double reach;
} UsualTask;

static UsualTask find_usual_task(const TaskScale *tasks, size_t task_count, double *values) {
    double *const spreads = values + task_count;
    size_t count = 0;
    for (const TaskScale *task = tasks; task < tasks + task_count; task++) {
        if (task->count >= LEAST_TASK_SCORES) {
            spreads[count] = task->spread;
            values[count++] = task->median;
        }
    }
    if (count < LEAST_TASKS) {
        return (UsualTask){0};
    }
    UsualTask usual = {.median = order_nth_largest(values, count, count / 2),
                       .spread = order_nth_largest(spreads, count, count / 4)};
    for (size_t index = 0; index < count; index++) {
        values[index] = fabs(values[index] - usual.median);
    }
    usual.reach = usual.spread + order_nth_largest(values, count, count / 4);
    return usual;
}

static void rescale_tasks(History *tamed, TaskScale *tasks, UsualTask usual, WildScores *wild) {
    for (uint32_t index = 0; index < tamed->task_count; index++) {
        TaskScale *const task = &tasks[index];
        task->is_wild =
            task->count >= LEAST_TASK_SCORES && usual.spread > 0 &&
            task->spread + fabs(task->median - usual.median) > OTHER_UNITS * usual.reach;
        if (task->is_wild && wild->task_count++ == 0) {
            wild->first_task = index;
        }
    }
    for (Score *cell = tamed->scores; cell < tamed->scores + tamed->score_count; cell++) {
        const TaskScale *const task = &tasks[cell->task];
        if (task->is_wild) {
            cell->score = usual.median + (cell->score - task->median) * usual.spread /
                                             fmax(task->spread, usual.spread);
        }
    }
}

/* What clipping took from an arm's scores, wild ones aside. */
typedef struct {
    double count;
    double total;
} ClippedScores;

/* An arm's rare disasters still count against it: they are spread evenly over its scores, and move
 * it by at most the inner range. */
static void give_back(History *tamed, const ClippedScores *arms, const Fences *fences) {
    const double most = fences->inner_high - fences->inner_low;
    for (Score *cell = tamed->scores; cell < tamed->scores + tamed->score_count; cell++) {
        const ClippedScores *const arm = &arms[cell->arm];
        cell->score +=
            most > 0 ? most * tanh(arm->total / (arm->count + IMAGINED_COUNT) / most) : 0;
    }
}

static double *copy_scores(const History *history, double *values) {
    for (size_t index = 0; index < history->score_count; index++) {
        values[index] = history->scores[index].score;
    }
    return values;
}

/* An outcome that is seldom but regular, like a failure, may be all that the arms differ in. So
 * each fence moves out to the middle one of the scores beyond it, unless those are rare. */
static void admit_regular_scores(Fences *fences, double *values, size_t count) {
    size_t above = 0;
    size_t below = 0;
    for (size_t index = 0; index < count; index++) {
        above += values[index] > fences->high;
        below += values[index] < fences->low;
    }
    const size_t rare = order_rare(count, count);
    if (above > rare) {
        fences->high = order_nth_largest(values, count, above / 2 > rare ? above / 2 : rare);
    }
    if (below > rare) {
        fences->low =
            order_nth_largest(values, count, count - 1 - (below / 2 > rare ? below / 2 : rare));
    }
}

static void clip_scores(History *tamed, const TaskScale *tasks, double *values, ClippedScores *arms,
                        WildScores *wild) {
    Fences fences = order_fences(copy_scores(tamed, values), tamed->score_count);
    admit_regular_scores(&fences, copy_scores(tamed, values), tamed->score_count);
    for (Score *cell = tamed->scores; cell < tamed->scores + tamed->score_count; cell++) {
        const double distance = fabs(cell->score - fences.median);
        if (distance > fences.wild_distance && !tasks[cell->task].is_wild &&
            (wild->score_count++ == 0 || distance > fabs(wild->furthest.score - fences.median))) {
            wild->furthest = *cell;
        }
        const double core = fences_clip(&fences, cell->score);
        arms[cell->arm].count++;
        arms[cell->arm].total += distance > fences.wild_distance ? 0 : cell->score - core;
        cell->score = core;
    }
    give_back(tamed, arms, &fences);
}

bool history_tame(const History *history, History *tamed, WildScores *wild, Arena *arena,
                  Error *error) {
    *wild = (WildScores){0};
    *tamed = *history;
    if (history->score_count == 0) {
        return true;
    }
    Arena scratch = {0};
    tamed->scores = ARENA_NEW(arena, Score, history->score_count);
    TaskScale *const tasks = ARENA_NEW(&scratch, TaskScale, history->task_count);
    double *const values =
        ARENA_NEW(&scratch, double, history->score_count + 2 * history->task_count);
    ClippedScores *const arms = ARENA_NEW(&scratch, ClippedScores, history->arm_count);
    const bool ok = arena_ok(arena, error) && arena_ok(&scratch, error);
    if (ok) {
        for (size_t index = 0; index < history->score_count; index++) {
            tamed->scores[index] = history->scores[index];
        }
        measure_tasks(history, tasks, values);
        rescale_tasks(tamed, tasks, find_usual_task(tasks, history->task_count, values), wild);
        clip_scores(tamed, tasks, values, arms, wild);
    }
    arena_free(&scratch);
    return ok;
}
