#include "common/table/scores/odd_scores.h"

#include "common/base/order.h"
#include "common/table/cells/column_names.h"
#include "common/table/scores/grid.h"
#include "common/table/scores/id_list.h"
#include "common/table/scores/odd_cells.h"

#include <math.h>

enum {
    MOST_ARMS_COMPARED = 2000
};

static const double STRONG_LINK = 0.7; /* a correlation */

bool odd_scores_check_arrow(Text name, const TableOptions *options, Error *error) {
    const char *const arrow = options->minimizes ? "↑" : "↓";
    if (memmem(name.data, name.size, arrow, strlen(arrow)) == NULL || options_keep(options, name)) {
        return true;
    }
    error_set(error, ERROR_INVALID,
              "the %s in '%.*s' says that %s is better; set the goal to %s, or leave out the "
              "columns that point against it",
              arrow, TEXT_ARGS(name), options->minimizes ? "higher" : "lower",
              options->minimizes ? "maximize" : "minimize");
    return FAIL_ADVISING(error, " with the option {drop}");
}

/* Names the lines that are marked odd, and reads on without them. */
static bool doubt_lines(Inspection *look, bool is_certain, const char *what) {
    const ScoreTable *const table = look->other.table;
    IdSample odd = {0};
    IdSample rest = {0};
    for (uint32_t index = 0; index < look->count; index++) {
        Line *const line = &look->lines[index];
        const Text name = ids_get(look->names, index);
        line->is_odd = line->is_odd && !options_keep(look->other.options, name);
        if (line->count > 0 && (line->is_odd || rest.count < LEAST_TO_JUDGE)) {
            id_sample_add(line->is_odd ? &odd : &rest, name);
        }
    }
    if (odd.count == 0 || !reread_start(&look->other)) {
        return odd.count == 0;
    }
    for (size_t index = 0; index < look->history->score_count; index++) {
        if (look->lines[line_of(look, index)].is_odd) {
            look->other.scores[index] = NAN;
        }
    }
    const bool are_columns =
        table->is_table && !table->repeats_ids && look->of_arms == table->arms_are_columns;
    Error doubt;
    error_set(&doubt, ERROR_INVALID, "%s %s %s",
              are_columns     ? "column"
              : look->of_arms ? "arm"
                              : "task",
              id_sample_finish(&odd), what);
    if (rest.count > 0) {
        error_append(&doubt, " (among those are %.150s)", id_sample_finish(&rest));
    }
    error_advise(&doubt, are_columns ? "; name what holds no scores in the option {drop}"
                                     : "; leave out what holds no scores with the option {where}");
    error_advise(&doubt, ", or if these are scores name them in {keep}");
    inspection_profile(look, look->of_arms);
    return reread_settle(&look->other, is_certain, &doubt);
}

static double size_of(const Line *line) {
    return fmax(fabs(line->low), fabs(line->high));
}

static double usual_size_of(const Line *line) {
    return line->positives > 0 ? exp2(line->doublings / line->positives + 0.5) : 0;
}

/* Sizes and costs vary by multiples, and scores seldom do. */
static double spread_of(const Line *line) {
    const double multiples = line->low > 0 ? log(line->high / line->low) : 1;
    return line->count > LEAST_TO_JUDGE && line->high > 1 ? (line->high - line->low) * multiples
                                                          : 0;
}

/* Lines above a gap in their measures, if they are the fewer. So are the more, where the rest are
 * too many to be standard errors, or these are too large to be percentages. Fractions share a
 * scale, so among them it is the small ones that are odd. */
static bool find_gap(Inspection *look, double (*measure)(const Line *), double least_gap) {
    double *const sizes = ARENA_NEW(&look->arena, double, look->count);
    if (!arena_ok(&look->arena, look->other.error)) {
        return false;
    }
    size_t count = 0;
    for (size_t index = 0; index < look->count; index++) {
        /* In a long table, a task's one score says as much of its arm as of its scale. */
        if (look->other.table->repeats_ids && look->history->arm_count > 1 &&
            look->lines[index].count < 2) {
            look->lines[index] = (Line){0};
        }
        sizes[count] = measure(&look->lines[index]);
        count += sizes[count] > 0;
    }
    qsort(sizes, count, sizeof *sizes, order_largest_first);
    const bool by_size = measure != spread_of;
    double from = INFINITY;
    double up_to = 0;
    for (size_t above = 1; above < count && up_to == 0; above++) {
        const double gap = sizes[above - 1] / sizes[above];
        const bool is_far = gap >= FAR_SCALE && count <= FEW_TASKS && by_size && !look->of_arms;
        if (gap >= (isinf(from) ? least_gap : FAR_SCALE) && (sizes[above - 1] > 1 || !by_size) &&
            (2 * above + !by_size <= count ||
             (is_far && (sizes[above - 1] > 100 || 3 * above < 2 * count)))) {
            from = sizes[above - 1];
        } else if (is_far && !look->other.table->repeats_ids) {
            up_to = sizes[above];
        }
    }
    for (size_t index = 0; index < look->count; index++) {
        look->lines[index].is_odd = measure(&look->lines[index]) >= from;
    }
    if (!doubt_lines(look, false,
                     by_size ? "is on a larger scale than the others"
                             : "varies far more than the others")) {
        return false;
    }
    for (size_t index = 0; index < look->count; index++) {
        const double size = measure(&look->lines[index]);
        look->lines[index].is_odd = size > 0 && size <= up_to;
    }
    return doubt_lines(look, false, "is on a far smaller scale than the others");
}

/* Whole numbers among lines of fractions are counts or ranks. So is 1 to n in a leaderboard. */
static bool find_counts(Inspection *look) {
    double whole = 0;
    double others = 0;
    Line rest = {0};
    for (Line *line = look->lines; line < look->lines + look->count; line++) {
        line->is_odd = line->count >= LEAST_TO_JUDGE && line->fractions == 0 && line->high > 1;
        whole += line->is_odd;
        others += !line->is_odd && line->count > 0;
        rest.count += line->is_odd ? 0 : line->count;
        rest.fractions += line->fractions;
    }
    const Line *const only = look->lines;
    if (look->count == 1 && only->is_odd && only->count > LEAST_TO_JUDGE && only->low == 1 &&
        only->high == only->count && only->sum == only->count * (only->count + 1) / 2) {
        return look->other.options->minimizes ||
               doubt_lines(look, true, "seems to hold ranks, which take the goal minimize");
    }
    return whole > others || 3 * rest.fractions < 2 * rest.count ||
           doubt_lines(look, false,
                       "holds whole numbers, like counts or ranks and unlike the others");
}

/* Of two tasks over the arms that have both, and how likely so strong a one is by chance. */
static double correlate(const double *one, const double *other, size_t arms, double *chance) {
    double count = 0;
    double sums[2] = {0};
    double moments[3] = {0};
    for (size_t arm = 0, first = 0; arm < arms; arm++) {
        if (!isnan(one[arm] + other[arm])) {
            first = count++ == 0 ? arm : first; /* steps from it keep the sums from cancelling */
            const double steps[] = {one[arm] - one[first], other[arm] - other[first]};
            sums[0] += steps[0];
            sums[1] += steps[1];
            moments[0] += steps[0] * steps[0];
            moments[1] += steps[1] * steps[1];
            moments[2] += steps[0] * steps[1];
        }
    }
    const double correlation =
        (count * moments[2] - sums[0] * sums[1]) /
        sqrt((count * moments[0] - sums[0] * sums[0]) * (count * moments[1] - sums[1] * sums[1]));
    *chance = pow(fmax(1 - correlation * correlation, 0), (count - 2) / 2);
    return count < LEAST_TO_JUDGE ? NAN : correlation;
}

/* A task that clearly runs against another, and against most: an error among accuracies. */
static bool find_contrary(Inspection *look) {
    const size_t count = look->count;
    const size_t arms = (size_t)fmin((double)look->history->arm_count, MOST_ARMS_COMPARED);
    double *const cells = ARENA_NEW(&look->arena, double, count *arms);
    if (!arena_ok(&look->arena, look->other.error)) {
        return false;
    }
    for (size_t cell = 0; cell < count * arms; cell++) {
        cells[cell] = NAN;
    }
    for (size_t index = 0; index < look->history->score_count; index++) {
        const Score score = look->history->scores[index];
        const Line *const task = &look->lines[score.task];
        if (score.arm < arms && (task->fractions > 0 || task->high > FAR_SCALE)) {
            cells[score.task * arms + score.arm] = reread_score(&look->other, index);
        }
    }
    for (size_t task = 0; task < count; task++) {
        double support = 0;
        bool is_opposed = false;
        for (size_t other = 0; other < count; other++) {
            double chance = 0;
            const double link = correlate(cells + task * arms, cells + other * arms, arms, &chance);
            /* Where the sides are even, the earlier columns decide. */
            support += fabs(link) > STRONG_LINK ? copysign(1 + ldexp(0.25, -(int)other), link) : 0;
            is_opposed =
                is_opposed || (link < -STRONG_LINK && chance * (double)(count * count) < 0.5);
        }
        look->lines[task].is_odd = is_opposed && support < 0;
    }
    return doubt_lines(look, false, "runs against the others");
}

/* A line that is the sum or the mean of the others. Unless its name says so too, it takes several
 * cells that would not fit by chance. */
static bool find_totals(Inspection *look) {
    const History *const history = look->history;
    struct {
        size_t telling;
        bool misses_roughly;
        bool misses;
    } *const fits = arena_new(&look->arena, look->count, sizeof *fits);
    if (!arena_ok(&look->arena, look->other.error)) {
        return false;
    }
    for (size_t index = 0; index < history->score_count; index++) {
        const Score score = history->scores[index];
        const size_t line = line_of(look, index);
        if (fits[line].misses && fits[line].misses_roughly) {
            continue;
        }
        const Line *const all =
            &look->as_read[!look->of_arms][look->of_arms ? score.task : score.arm];
        const double sum = all->sum - score.score;
        fits[line].telling += all->count > LEAST_TO_JUDGE && all->low < all->high &&
                              score.score != 0 && score.score != 1;
        fits[line].misses_roughly |= !grid_is_summary(score.score, sum, all->count - 1);
        /* By the range of a long tail, any usual score would pass for the mean. */
        const double scale = fmin(all->high - all->low, FAR_SCALE * fabs(score.score));
        fits[line].misses |= fabs(score.score - sum) > 1e-3 * fabs(sum) &&
                             fabs(score.score - sum / (all->count - 1)) > 0.01 * scale;
    }
    bool is_certain = false;
    for (uint32_t index = 0; index < look->count; index++) {
        const bool is_named = !fits[index].misses_roughly && look->lines[index].count > 0 &&
                              column_name_role(ids_get(look->names, index)) == HOLDS_TOTALS;
        look->lines[index].is_odd =
            is_named || (!fits[index].misses && fits[index].telling > LEAST_TO_JUDGE);
        /* A baseline may be called Mean, but hardly the last line. */
        is_certain = is_named && !look->other.table->repeats_ids;
    }
    return doubt_lines(look, is_certain, "sums up the others");
}

/* On the scores' own scale, or among few arms, the values do not give a cost away. Where lower is
 * better, one may well be a task. */
static bool find_named_costs(Inspection *look) {
    bool has_others = false;
    for (uint32_t index = 0; index < look->count; index++) {
        look->lines[index].is_odd = column_name_is_of_cost(ids_get(look->names, index));
        has_others |= !look->lines[index].is_odd;
    }
    return !has_others || (look->other.options->minimizes && !look->of_arms) ||
           doubt_lines(look, false, "is named as a cost or an error is");
}

static bool find_lookalikes(ScoreTable *table, Error *error) {
    uint32_t pair[2] = {NO_INDEX, NO_INDEX};
    const bool ok = !table->repeats_ids || id_list_find_lookalikes(&table->tasks, pair, error);
    if (!ok || pair[0] == NO_INDEX) {
        return ok;
    }
    Error doubt;
    error_set(&doubt, ERROR_INVALID,
              "'%s' and '%s' count as two tasks; if they are one, spell them alike",
              ids_get(&table->tasks, pair[0]).data, ids_get(&table->tasks, pair[1]).data);
    return reading_warn(&table->reading, &doubt, error);
}

static bool inspect(Inspection *look) {
    const ScoreTable *const table = look->other.table;
    const bool is_dense = !table->repeats_ids;
    if (table->arms_are_columns && table->tasks.count > 1) {
        inspection_profile(look, true);
        if (!find_totals(look) || !find_gap(look, usual_size_of, OTHER_SCALE) ||
            !find_counts(look) || !find_named_costs(look)) {
            return false;
        }
    }
    inspection_profile(look, false);
    const bool are_few = look->count <= FEW_TASKS;
    if (!find_mark(look) || !find_other_units(look) || !find_totals(look) ||
        (are_few && !find_contrary(look)) ||
        !find_gap(look, are_few ? size_of : usual_size_of,
                  table->arms.count > 1 ? OTHER_SCALE : OTHER_UNITS) ||
        (is_dense && !find_counts(look)) ||
        (is_dense && are_few && !find_gap(look, spread_of, OTHER_SPREAD)) ||
        (is_dense && are_few && !find_named_costs(look))) {
        return false;
    }
    inspection_profile(look, true);
    return find_totals(look);
}

bool odd_scores_check(ScoreTable *table, const TableOptions *options, Error *error) {
    Inspection look = {.other = {table, options, error, NULL}, .history = &table->history};
    look.lines = ARENA_NEW(&look.arena, Line, table->arms.count + table->tasks.count);
    look.as_read[0] = ARENA_NEW(&look.arena, Line, table->tasks.count);
    look.as_read[1] = ARENA_NEW(&look.arena, Line, table->arms.count);
    bool ok = arena_ok(&look.arena, error);
    for (size_t index = 0; ok && index < table->history.score_count; index++) {
        const Score score = table->history.scores[index];
        line_add(&look.as_read[0][score.task], score.score);
        line_add(&look.as_read[1][score.arm], score.score);
    }
    for (uint32_t task = 0; ok && !table->repeats_ids && task < table->tasks.count; task++) {
        ok = odd_scores_check_arrow(ids_get(&table->tasks, task), options, error);
    }
    ok = ok && inspect(&look) && find_lookalikes(table, error);
    arena_free(&look.arena);
    free(look.other.scores);
    return ok;
}
