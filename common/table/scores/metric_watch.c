#include "common/table/scores/metric_watch.h"

#include "common/table/cells/column_names.h"
#include "common/table/cells/encoding.h"
#include "common/table/scores/id_list.h"

#include <math.h>

enum {
    MOST_COLUMNS = 24,
    MOST_METRICS = 32,
    MOST_ROWS = 200000,
    METRIC_BYTES = 100
};

/* Means this many times apart, with no overlap, are hardly those of one metric. */
static const double OTHER_SCALE = 5;

typedef struct {
    size_t count;
    double sum;
    double low;
    double high;
} MetricScores;

struct WatchedColumn {
    size_t column;
    IdTable values; /* one more than MOST_METRICS once it has too many to be metrics */
    MetricScores scores[MOST_METRICS + 1];
};
typedef struct WatchedColumn WatchedColumn;

static bool is_named_metric(const Table *table, size_t column) {
    return column_name_hints(table_name(table, column), HINT_METRIC) != FITS_NOT;
}

static bool choose_columns(MetricWatch *watch, const Table *table, Error *error) {
    watch->columns = memory_new(MOST_COLUMNS, sizeof *watch->columns, error);
    for (size_t column = 0;
         watch->columns != NULL && column < table->width && watch->count < MOST_COLUMNS; column++) {
        if (table->uses[column] == USE_NONE &&
            (watch->count < MOST_COLUMNS / 2 || is_named_metric(table, column))) {
            watch->columns[watch->count++].column = column;
        }
    }
    return watch->columns != NULL;
}

bool metric_watch_row(MetricWatch *watch, const Table *table, double score, Error *error) {
    if (watch->rows == MOST_ROWS) {
        return true;
    }
    if (watch->rows++ == 0 && !choose_columns(watch, table, error)) {
        return false;
    }
    for (WatchedColumn *watched = watch->columns; watched < watch->columns + watch->count;
         watched++) {
        uint32_t index = 0;
        if (watched->values.count > MOST_METRICS) {
            continue;
        }
        if (!ids_intern(&watched->values,
                        encoding_cut(table_cell(table, watched->column), METRIC_BYTES), &index,
                        error)) {
            return false;
        }
        MetricScores *const scores = &watched->scores[index];
        scores->low = scores->count == 0 ? score : fmin(scores->low, score);
        scores->high = scores->count == 0 ? score : fmax(scores->high, score);
        scores->sum += score;
        scores->count++;
    }
    return true;
}

static int compare_pairs(const void *a, const void *b) {
    const uint64_t left = *(const uint64_t *)a;
    const uint64_t right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

/* Of the rows watched, those whose arm and task an earlier one had. */
static bool count_repeats(const MetricWatch *watch, const History *history, size_t *repeats,
                          Error *error) {
    uint64_t *const pairs = memory_new(watch->rows, sizeof *pairs, error);
    if (pairs == NULL) {
        return false;
    }
    for (size_t row = 0; row < watch->rows; row++) {
        pairs[row] = (uint64_t)history->scores[row].arm << 32 | history->scores[row].task;
    }
    qsort(pairs, watch->rows, sizeof *pairs, compare_pairs);
    for (size_t row = 1; row < watch->rows; row++) {
        *repeats += pairs[row] == pairs[row - 1];
    }
    free(pairs);
    return true;
}

static bool are_scales_apart(const MetricScores *lower, const MetricScores *upper) {
    /* A column that says right or wrong sets 0 apart from 1, and is no metric. */
    return lower->count > 1 && upper->count > 1 && lower->high < upper->low && lower->sum != 0 &&
           fabs(upper->sum) / (double)upper->count >
               OTHER_SCALE * fabs(lower->sum) / (double)lower->count;
}

static bool has_two_scales(const WatchedColumn *watched) {
    bool found = false;
    for (size_t lower = 0; lower < watched->values.count; lower++) {
        for (size_t upper = 0; upper < watched->values.count; upper++) {
            found = found || are_scales_apart(&watched->scores[lower], &watched->scores[upper]);
        }
    }
    return found;
}

static void describe(const WatchedColumn *watched, const Table *table, Error *finding) {
    const Text name = table_name(table, watched->column);
    IdSample values = {0};
    for (uint32_t index = 0; index < watched->values.count; index++) {
        id_sample_add(&values, ids_get(&watched->values, index));
    }
    error_set(finding, ERROR_INVALID,
              "column '%.*s' seems to say which metric a row holds (%s), and averaging would mix "
              "them",
              TEXT_ARGS(name), id_sample_finish(&values));
    error_advise(finding, "; keep one with the option {where}");
    error_append(finding, ", as in '%.*s=%s'", TEXT_ARGS(name), ids_get(&watched->values, 0).data);
    error_advise(finding, ", or to average them name the column in {drop}");
}

bool metric_watch_judge(const MetricWatch *watch, const Table *table, ScoreTable *scores,
                        Error *error) {
    const WatchedColumn *suspect = NULL;
    size_t most_signs = 0;
    for (size_t index = 0; index < watch->count; index++) {
        const WatchedColumn *const watched = &watch->columns[index];
        const size_t signs =
            watched->values.count < 2 || watched->values.count > MOST_METRICS
                ? 0
                : (size_t)is_named_metric(table, watched->column) + has_two_scales(watched);
        suspect = signs > most_signs ? watched : suspect;
        most_signs = signs > most_signs ? signs : most_signs;
    }
    size_t repeats = 0;
    if (suspect == NULL) {
        return true;
    }
    if (!count_repeats(watch, &scores->history, &repeats, error)) {
        return false;
    }
    Error finding;
    describe(suspect, table, &finding);
    if (most_signs == 2 && 3 * repeats >= watch->rows) {
        *error = finding;
        return false;
    }
    /* Where each task has a metric of its own, nothing is mixed. */
    return repeats == 0 || reading_warn(&scores->reading, &finding, error);
}

void metric_watch_free(MetricWatch *watch) {
    for (size_t index = 0; index < watch->count; index++) {
        ids_free(&watch->columns[index].values);
    }
    free(watch->columns);
    *watch = (MetricWatch){0};
}
