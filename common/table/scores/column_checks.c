#include "common/table/scores/column_checks.h"

#include "common/base/memory.h"
#include "common/table/cells/column_names.h"

#include <math.h>
#include <stdio.h>

/* Percent for a fraction, and milliseconds for seconds. */
static const double UNIT_RATIOS[] = {100, 1000};

/* Strays lie this many times beyond the rest: the first where a change of units would bring them
 * back, and the second whatever the cause. */
static const double GAP_OF_UNITS = 10;
static const double GAP_OF_ANY_CAUSE = 50;

enum {
    LEAST_TO_JUDGE = 3,
    LEAST_RANKS_BY_VALUE = 4,
    LEAST_COUNTING_TRIALS = 8 /* fewer may be ratings that happen to differ */
};

static int compare_numbers(const void *a, const void *b) {
    const double left = *(const double *)a;
    const double right = *(const double *)b;
    return (left > right) - (left < right);
}

void sorted_sort(Sorted sorted) {
    qsort(sorted.values, sorted.count, sizeof *sorted.values, compare_numbers);
}

static size_t count_up_to_zero(Sorted sorted) {
    size_t count = 0;
    while (count < sorted.count && sorted.values[count] <= 0) {
        count++;
    }
    return count;
}

double sorted_usual_size(Sorted sorted) {
    const size_t first = count_up_to_zero(sorted);
    return 2 * first > sorted.count && sorted.values[0] < 0 ? -sorted.values[(first - 1) / 2]
           : first < sorted.count ? sorted.values[first + (sorted.count - first - 1) / 2]
                                  : 0;
}

bool sorted_are_ranks(Sorted sorted, bool ties) {
    const double *const values = sorted.values;
    bool are_ranks = (values[0] == 0 || values[0] == 1) && sorted_last(sorted) > values[0];
    for (size_t index = 1; are_ranks && index < sorted.count; index++) {
        const double step = values[index] - values[index - 1];
        are_ranks =
            step == 1 || (ties && (step == 0 || values[index] == values[0] + (double)index));
    }
    return are_ranks;
}

static bool fits_in_other_units(double value, double low, double high, bool is_large) {
    bool fits = false;
    for (size_t index = 0; index < COUNT_OF(UNIT_RATIOS); index++) {
        const double converted = is_large ? value / UNIT_RATIOS[index] : value * UNIT_RATIOS[index];
        fits = fits || (is_large ? converted >= low / 2 && converted <= 2 * high
                                 : converted >= 0.75 * low && converted <= 1.25 * high);
    }
    return fits;
}

/* Where scores have a long tail, a wide gap at its end is no surprise. */
static double tail_of(Sorted sorted) {
    return sorted_last(sorted) / sorted_usual_size(sorted);
}

Strays sorted_strays(Sorted sorted, double usual_size) {
    const double *const values = sorted.values;
    const size_t first = count_up_to_zero(sorted);
    const size_t most = sorted.count / LEAST_TO_JUDGE;
    for (size_t above = first + 1; values[0] >= 0 && above < sorted.count; above++) {
        const double lower = values[above - 1];
        const double upper = values[above];
        if (upper < GAP_OF_UNITS * lower) {
            continue;
        }
        if (sorted.count - above <= most && upper >= GAP_OF_UNITS * usual_size &&
            upper / lower >= GAP_OF_UNITS * tail_of((Sorted){sorted.values, above}) &&
            (upper >= GAP_OF_ANY_CAUSE * lower ||
             fits_in_other_units(upper, values[0], lower, true))) {
            return (Strays){sorted.count - above, upper, values[0], lower};
        }
        /* A very bad score is common, so a small one must be a fraction beside close neighbours. */
        const double last = sorted_last(sorted);
        if (above <= most && lower <= 1 && upper > 1 && last < GAP_OF_UNITS * upper &&
            fits_in_other_units(lower, upper, last, false)) {
            return (Strays){above - first, lower, upper, last};
        }
    }
    return (Strays){0};
}

void strays_describe(const Strays *strays, Error *warning) {
    error_append(warning, "%.6g", strays->value);
    if (strays->count > 1) {
        error_append(warning, " and %zu more like it", strays->count - 1);
    }
    error_append(warning, ", where the others lie between %.6g and %.6g; are the units the same?",
                 strays->low, strays->high);
}

static bool find_doubt(const ScoreColumn *column, Sorted sorted, Error *warning) {
    const bool is_named_rank = column_name_hints(column->name, HINT_RANK) != FITS_NOT;
    const size_t least = column->is_leaderboard ? LEAST_RANKS_BY_VALUE : LEAST_COUNTING_TRIALS;
    const double first = sorted.values[0];
    if ((is_named_rank && first >= 0) ||
        (sorted.count >= least && sorted_are_ranks(sorted, false))) {
        error_append(warning, "seems to hold ranks or row numbers. With ranks the lowest is best, "
                              "which takes the goal minimize");
        return true;
    }
    if (column->is_leaderboard && column_name_hints(column->name, HINT_NO_SCORE) != FITS_NOT) {
        error_append(warning, "is named like a size, a cost or a standard error");
        return true;
    }
    /* A batch of trials may well be all right or all wrong. */
    if (sorted.count >= LEAST_TO_JUDGE && first == sorted_last(sorted) &&
        (column->is_leaderboard || (column->has_others && first != 0 && first != 1))) {
        error_append(warning, "is %.6g in every row, as a fixed pay would be", first);
        return true;
    }
    return false;
}

static bool check_sorted(const ScoreColumn *column, Sorted sorted, Reading *reading, Error *error) {
    Error warning;
    error_set(&warning, ERROR_INVALID, "column '%.*s' ", TEXT_ARGS(column->name));
    if (find_doubt(column, sorted, &warning)) {
        char advice[64];
        snprintf(advice, sizeof advice, "; the option {%s_column} names another", column->noun);
        error_advise(&warning, advice);
        return reading_warn(reading, &warning, error);
    }
    const Strays strays = sorted_strays(sorted, sorted_usual_size(sorted));
    error_append(&warning, "has ");
    strays_describe(&strays, &warning);
    return strays.count == 0 || reading_warn(reading, &warning, error);
}

bool column_checks_run(const ScoreColumn *column, Reading *reading, Error *error) {
    if (column->count < 2) {
        return true;
    }
    Sorted sorted = {memory_new(column->count, sizeof(double), error), 0};
    if (sorted.values == NULL) {
        return false;
    }
    for (size_t index = 0; index < column->count; index++) {
        sorted.values[sorted.count] = column->values[index];
        sorted.count += isnan(column->values[index]) ? 0 : 1;
    }
    sorted_sort(sorted);
    const bool ok = sorted.count == 0 || check_sorted(column, sorted, reading, error);
    free(sorted.values);
    return ok;
}
