#include "common/table/scores/odd_cells.h"

#include <math.h>
#include <stdio.h>

static void describe_score(const Inspection *look, size_t index, Error *doubt) {
    const ScoreTable *const table = look->other.table;
    const Score score = look->history->scores[index];
    const char *const arm = ids_get(&table->arms, score.arm).data;
    error_set(doubt, ERROR_INVALID, "%s%.100s%s has %.6g under '%.100s'",
              *arm == '\0' ? "a row" : "arm '", arm, *arm == '\0' ? "" : "'", score.score,
              ids_get(&table->tasks, score.task).data);
}

bool find_mark(Inspection *look) {
    const History *const history = look->history;
    Line below = {0};
    Line rest = {0};
    size_t first = 0;
    while (first < history->score_count && history->scores[first].score >= 0) {
        first++;
    }
    for (size_t index = 0; first < history->score_count && index < history->score_count; index++) {
        line_add(history->scores[index].score < 0 ? &below : &rest, history->scores[index].score);
    }
    char word[40];
    snprintf(word, sizeof word, "%.15g=", below.low);
    const TableOptions *const options = look->other.options;
    const bool is_balanced =
        rest.high == -below.low && rest.sum <= -2 * below.sum; /* wins, losses */
    if (below.count == 0 || below.low != below.high || below.fractions > 0 ||
        2 * below.count > rest.count || rest.low == rest.high || is_balanced ||
        (options->score_map != NULL && strstr(options->score_map, word) != NULL) ||
        options_keep(options, ids_get(look->names, history->scores[first].task))) {
        return true;
    }
    if (!reread_start(&look->other)) {
        return false;
    }
    for (size_t index = first; index < history->score_count; index++) {
        look->other.scores[index] =
            history->scores[index].score < 0 ? NAN : history->scores[index].score;
    }
    Error doubt;
    describe_score(look, first, &doubt);
    error_append(&doubt, ", as %.0f of the scores do, and no other is below 0", below.count);
    error_advise(&doubt, "; if it marks a trial without a score, set the option {score_map}");
    error_append(&doubt, " to %sNA, and if it is a score, to %s%.15g", word, word, below.low);
    inspection_profile(look, false);
    /* With one arm there is no leader to go by, but a scale of ratings hardly starts below 0. */
    return reread_settle(&look->other, history->arm_count == 1 && rest.high > 2, &doubt);
}

/* The cells of tasks that span a wide range, in two groups for each task. */
typedef struct {
    Line *sides;       /* for each task, the lower and the upper */
    size_t far_tasks;  /* those that span as much as other units would */
    size_t *times_far; /* for each arm, its cells in the smaller group of such a task */
} Spans;

static bool spans_a_factor(const Line *task, double factor) {
    return task->high > 1 && task->high >= factor * task->least;
}

/* The index of the cell's group in `sides`, or SIZE_MAX. The task's other group is at index ^ 1. */
static size_t side_of(const Inspection *look, size_t index) {
    const size_t task = look->history->scores[index].task;
    const Line *const all = &look->lines[task];
    const double value = reread_score(&look->other, index);
    return spans_a_factor(all, FAR_SCALE) && value > 0
               ? 2 * task + (value * value > all->least * all->high)
               : SIZE_MAX;
}

/* Of two even groups, it is the upper. */
static bool is_smaller_side(const Spans *spans, size_t side) {
    return side != SIZE_MAX &&
           spans->sides[side].count + (side % 2 == 0) <= spans->sides[side ^ 1].count;
}

static bool measure_spans(Inspection *look, Spans *spans) {
    const History *const history = look->history;
    *spans = (Spans){.sides = ARENA_NEW(&look->arena, Line, 2 * look->count),
                     .times_far = ARENA_NEW(&look->arena, size_t, history->arm_count)};
    if (!arena_ok(&look->arena, look->other.error)) {
        return false;
    }
    for (size_t task = 0; task < look->count; task++) {
        spans->far_tasks += spans_a_factor(&look->lines[task], OTHER_UNITS);
    }
    for (size_t index = 0; index < history->score_count; index++) {
        const size_t side = side_of(look, index);
        if (side != SIZE_MAX) {
            line_add(&spans->sides[side], reread_score(&look->other, index));
        }
    }
    for (size_t index = 0; spans->far_tasks > 0 && index < history->score_count; index++) {
        const Score score = history->scores[index];
        spans->times_far[score.arm] += spans_a_factor(&look->lines[score.task], OTHER_UNITS) &&
                                       is_smaller_side(spans, side_of(look, index));
    }
    return true;
}

/* Slips are few, or keep to an arm. Far cells all over the table are its long tail: time-outs. */
static bool may_have_slipped(const Spans *spans, uint32_t arm) {
    return spans->far_tasks <= LEAST_TO_JUDGE || 2 * spans->times_far[arm] > spans->far_tasks;
}

/* How many times a task's larger scores are its smaller, as a power of ten, where they form two
 * groups far apart: percent beside fractions, or milliseconds beside seconds. Otherwise 0. Many
 * tasks, or a batch of trials on any, may have a long tail, so there the groups must be tight. */
static double units_apart(const Inspection *look, const Spans *spans, Score cell) {
    const Line *const lower = &spans->sides[2 * (size_t)cell.task];
    const Line *const upper = lower + 1;
    const bool among_few = look->count <= FEW_TASKS;
    const bool is_batch = look->other.table->repeats_ids && look->count == 1;
    const double gap = upper->low / lower->high;
    if (lower->count == 0 || upper->low <= 1 || gap < OTHER_SCALE) {
        return 0;
    }
    const double ratio = (upper->sum / upper->count) / (lower->sum / lower->count);
    const double power = pow(10, round(log10(ratio)));
    if (among_few && !is_batch && gap >= FAR_SCALE && lower->high < 1 && upper->high <= 100 &&
        100 * lower->low >= upper->low) {
        return 100;
    }
    const double width = fmax(lower->high / lower->low, upper->high / upper->low);
    return lower->count + upper->count >= LEAST_TO_JUDGE && ratio >= OTHER_UNITS &&
                   gap >= OTHER_SCALE * width && (among_few || power <= 1000) &&
                   may_have_slipped(spans, cell.arm)
               ? power
               : 0;
}

bool find_other_units(Inspection *look) {
    Spans spans;
    if (!measure_spans(look, &spans)) {
        return false;
    }
    Error doubt = {.kind = ERROR_NONE};
    for (size_t index = 0; index < look->history->score_count; index++) {
        const Score cell = look->history->scores[index];
        const size_t side = side_of(look, index);
        const double ratio = is_smaller_side(&spans, side) ? units_apart(look, &spans, cell) : 0;
        if (ratio == 0 || options_keep(look->other.options, ids_get(look->names, cell.task))) {
            continue;
        }
        if (doubt.kind == ERROR_NONE) {
            const Line *const rest = &spans.sides[side ^ 1];
            describe_score(look, index, &doubt);
            error_append(&doubt, ", where the others lie between %.6g and %.6g", rest->low,
                         rest->high);
            error_advise(&doubt, "; are the units the same? Mend the cell, or if it is right "
                                 "name its column or task in the option {keep}");
        }
        if (!reread_start(&look->other)) {
            return false;
        }
        double *const score = &look->other.scores[index];
        *score = side % 2 == 1 ? *score / ratio : *score * ratio;
    }
    if (doubt.kind == ERROR_NONE) {
        return true;
    }
    inspection_profile(look, false);
    return reread_settle(&look->other, false, &doubt);
}
