#include "common/table/scores/row_watch.h"

#include "common/base/array.h"
#include "common/json/number.h"
#include "common/table/cells/column_names.h"
#include "common/table/cells/encoding.h"
#include "common/table/scores/id_list.h"
#include "common/table/scores/leader.h"

#include <math.h>
#include <strings.h>
#include <xxhash.h>

enum {
    MOST_COLUMNS = 256,
    MOST_CELLS = 8000000, /* later rows are not watched */
    MOST_VALUES = 32,
    VALUE_BYTES = 100
};

/* How a row is said to be no result. Each may have an ending. */
static const char *const NO_RESULT[] = {"prune",  "discard", "skip",    "cancel",  "draft",
                                        "abort",  "crash",   "error",   "invalid", "timeout",
                                        "expire", "pending", "running", "timed_",  "fail"};

typedef struct WatchedColumn {
    size_t place;    /* in the current file, or NO_COLUMN */
    bool is_dropped; /* then it is part of what makes a trial */
    IdTable values;  /* its first few */
    uint32_t first;  /* the hash of its first cell */
    Buffer hashes;   /* of each row's, XOR `first`, up to the last that is not 0 */
    size_t copies;   /* rows where it has the score, and that is a fraction */
    size_t matches;  /* rows where it has the score, and that is whole */
} WatchedColumn;

typedef struct WatchedRow {
    uint64_t trial;
    uint32_t earlier; /* the last row before it of the same trial, or NO_INDEX */
    uint32_t score;   /* in the history */
    size_t line;
} WatchedRow;

static uint32_t hash_of(Text cell) {
    return (uint32_t)XXH3_64bits(cell.data, cell.size);
}

static uint32_t hash_at(const WatchedColumn *column, size_t row) {
    uint32_t hash = 0;
    if (row * sizeof hash < column->hashes.size) {
        memcpy(&hash, column->hashes.data + row * sizeof hash, sizeof hash);
    }
    return hash ^ column->first;
}

bool row_watch_start(RowWatch *watch, const Table *table, Error *error) {
    for (size_t index = 0; index < watch->names.count; index++) {
        watch->columns[index].place = NO_COLUMN;
    }
    buffer_truncate(&watch->id_columns, 0);
    for (size_t place = 0; place < table->width && watch->names.count < MOST_COLUMNS; place++) {
        const Text name = table_name(table, place);
        const size_t known = watch->names.count;
        uint32_t index = 0;
        if (table->uses[place] == USE_ARM) {
            buffer_printf(&watch->id_columns, "%.*s,", TEXT_ARGS(name));
        }
        if (table->uses[place] > USE_DROPPED || name.size == 0) {
            continue;
        }
        if (!ARRAY_RESERVE(watch->columns, watch->column_capacity, known + 1, error)) {
            return false;
        }
        watch->columns[known] = (WatchedColumn){0};
        if (!ids_intern(&watch->names, name, &index, error)) {
            return false;
        }
        watch->columns[index].place = place;
        /* The trials.jsonl of a run numbers its tries. */
        watch->columns[index].is_dropped =
            table->uses[place] == USE_DROPPED || text_equal(name, text_of("repeat"));
    }
    return buffer_ok(&watch->id_columns, error);
}

static bool watch_cell(RowWatch *watch, WatchedColumn *column, Text cell, Error *error) {
    const uint32_t hash = hash_of(cell);
    column->first = column->values.count == 0 ? hash : column->first;
    const uint32_t hashes[] = {0, hash ^ column->first};
    for (size_t row = column->hashes.size / sizeof *hashes; hashes[1] != 0 && row <= watch->count;
         row++, watch->cells++) {
        buffer_add(&column->hashes, &hashes[row == watch->count], sizeof *hashes);
    }
    uint32_t index = 0;
    return buffer_ok(&column->hashes, error) &&
           (column->values.count == MOST_VALUES ||
            ids_intern(&column->values, encoding_cut(cell, VALUE_BYTES), &index, error));
}

bool row_watch_add(RowWatch *watch, const Table *table, const ScoreTable *scores, uint64_t trial,
                   Error *error) {
    if (watch->names.count == 0 || watch->cells > MOST_CELLS) {
        return true;
    }
    const size_t last = scores->history.score_count - 1;
    const double score = scores->history.scores[last].score;
    bool is_copied = false;
    for (size_t index = 0; index < watch->names.count; index++) {
        WatchedColumn *const column = &watch->columns[index];
        const Text cell = table_cell(table, column->place);
        double number = 0;
        if (column->is_dropped) {
            trial = XXH3_64bits_withSeed(cell.data, cell.size, trial);
        } else if (!watch_cell(watch, column, cell, error)) {
            return false;
        } else if (number_parse(cell, &number) && number == score) {
            is_copied = score != floor(score);
            *(is_copied ? &column->copies : &column->matches) += 1;
        }
    }
    watch->has_classes = watch->has_classes || score > 1;
    watch->fractions += score != floor(score);
    watch->copied += is_copied;
    if (!ARRAY_RESERVE(watch->rows, watch->capacity, watch->count + 1, error)) {
        return false;
    }
    watch->rows[watch->count++] = (WatchedRow){trial, NO_INDEX, (uint32_t)last, table->row.line};
    watch->cells += sizeof(WatchedRow) / sizeof(uint32_t);
    return true;
}

bool row_watch_averages(const RowWatch *watch) {
    bool averages = false;
    for (size_t index = 0; index < watch->names.count; index++) {
        averages = averages || watch->columns[index].is_dropped;
    }
    return averages;
}

/* The scores are one column's in some rows, and another's in the rest. */
static bool find_metrics(const RowWatch *watch, const Rereading *other) {
    IdSample metrics = {0};
    bool is_mixed = watch->copied == watch->fractions;
    for (uint32_t index = 0; index < watch->names.count; index++) {
        is_mixed = is_mixed && watch->columns[index].copies < watch->fractions;
        if (watch->columns[index].copies > 1) {
            id_sample_add(&metrics, ids_get(&watch->names, index));
        }
    }
    Error doubt;
    error_set(&doubt, ERROR_INVALID,
              "the scores mix metrics: some rows have one of the columns %s, and some another",
              id_sample_finish(&metrics));
    error_advise(&doubt, "; name one in the option {score_column}, or if they are on one scale "
                         "and higher is better in each, name them in {drop}");
    return !is_mixed || metrics.count < 2 || reread_settle(other, true, &doubt);
}

/* The scores are whole numbers that often equal the right answer. */
static bool find_answers(const RowWatch *watch, uint32_t index, const Rereading *other) {
    const Text name = ids_get(&watch->names, index);
    if (!watch->has_classes || watch->fractions > 0 || column_name_role(name) != HOLDS_GOLD ||
        3 * watch->columns[index].matches < watch->count) {
        return true;
    }
    Error doubt;
    error_set(&doubt, ERROR_INVALID,
              "the scores often equal column '%.100s', as class numbers would", name.data);
    error_advise(&doubt, "; grade them with the options {answer_column} and {gold_column}, or if "
                         "they are scores, name that column in {drop}");
    return reread_settle(other, true, &doubt);
}

static bool says_no_result(Text name, const IdTable *values, Text value) {
    bool says_so = false;
    for (size_t index = 0; index < COUNT_OF(NO_RESULT); index++) {
        const size_t size = strlen(NO_RESULT[index]);
        says_so =
            says_so ||
            (strncasecmp(value.data, NO_RESULT[index], size) == 0 && value.size <= size + 3) ||
            (strcasecmp(value.data, "true") == 0 && strcasestr(name.data, NO_RESULT[index]));
    }
    /* Beside a pass, a fail is a result. */
    for (uint32_t index = 0; says_so && index < values->count; index++) {
        says_so = strncasecmp(value.data, "fail", 4) != 0 ||
                  strncasecmp(ids_get(values, index).data, "pass", 4) != 0;
    }
    return says_so;
}

static bool find_non_results(const RowWatch *watch, uint32_t index, Rereading *other) {
    const WatchedColumn *const column = &watch->columns[index];
    const Text name = ids_get(&watch->names, index);
    bool ok = true;
    for (uint32_t at = 0; ok && at < column->values.count; at++) {
        const Text value = ids_get(&column->values, at);
        if (!says_no_result(name, &column->values, value)) {
            continue;
        }
        size_t count = 0;
        ok = reread_start(other);
        for (size_t row = 0; ok && row < watch->count; row++) {
            if (hash_at(column, row) == hash_of(value)) {
                other->scores[watch->rows[row].score] = NAN;
                count++;
            }
        }
        Error doubt;
        error_set(&doubt, ERROR_INVALID, "%zu of the scored rows have '%s' in column '%.100s'",
                  count, value.data, name.data);
        error_advise(&doubt, "; if they are no results, leave them out with {where}");
        error_append(&doubt, "=%.100s!=%s", name.data, value.data);
        error_advise(&doubt, ", and if they count, name the column in {drop}");
        ok = ok && reread_settle(other, false, &doubt);
    }
    return ok;
}

static bool link_repeats(const RowWatch *watch, Error *error) {
    const size_t size = 2 * watch->count;
    uint32_t *const slots = memory_new(size, sizeof *slots, error); /* each a row's number plus 1 */
    if (slots == NULL) {
        return false;
    }
    for (uint32_t row = 0; row < watch->count; row++) {
        const uint64_t trial = watch->rows[row].trial;
        size_t slot = XXH3_64bits_withSeed(&trial, sizeof trial, (uintptr_t)slots) % size;
        while (slots[slot] != 0 && watch->rows[slots[slot] - 1].trial != trial) {
            slot = (slot + 1) % size;
        }
        watch->rows[row].earlier = slots[slot] - 1;
        slots[slot] = row + 1;
    }
    free(slots);
    return true;
}

/* How a column tells repeats apart. */
typedef struct {
    size_t pairs;
    bool matters; /* their scores differ too */
    size_t line;
} Telling;

static Telling tell_apart(const RowWatch *watch, const WatchedColumn *column, const Score *scores) {
    Telling telling = {0};
    for (size_t index = 0; column->hashes.size > 0 && index < watch->count; index++) {
        const WatchedRow *const row = &watch->rows[index];
        if (row->earlier != NO_INDEX && hash_at(column, index) != hash_at(column, row->earlier)) {
            telling.line = telling.pairs++ == 0 ? row->line : telling.line;
            telling.matters |=
                scores[row->score].score != scores[watch->rows[row->earlier].score].score;
        }
    }
    return telling;
}

/* Whether its first value comes again: a condition's does, and a row's number or time does not. */
static bool recurs(const RowWatch *watch, const WatchedColumn *column) {
    size_t row = 1;
    while (row < watch->count && hash_at(column, row) != hash_at(column, 0)) {
        row++;
    }
    return row < watch->count;
}

static void describe_repeats(const RowWatch *watch, uint32_t index, RepeatRule rule, Error *doubt) {
    const char *const name = ids_get(&watch->names, index).data;
    error_advise(doubt, " tells such rows apart. If only one kind is meant, keep it with {where}");
    error_append(doubt, ", as in '%.60s=%.40s'", name,
                 ids_get(&watch->columns[index].values, 0).data);
    if (watch->id_columns.size > 0) {
        error_advise(doubt, "; if they are different arms, set {id_column}");
        error_append(doubt, "=%.100s%.60s", watch->id_columns.data, name);
    }
    if (rule != REPEATS_REFUSED) {
        error_advise(doubt,
                     "; if they are different tasks, add the column to {task_column}; if they "
                     "are tries at the same, name it in {drop} to average them");
    }
}

static bool find_repeats(const RowWatch *watch, RepeatRule rule, Rereading *other) {
    const ScoreTable *const table = other->table;
    IdSample tellers = {0};
    uint32_t best = NO_INDEX;
    Telling most = {0};
    double best_merit = 0;
    bool is_certain = rule == REPEATS_REFUSED;
    for (uint32_t index = 0; index < watch->names.count; index++) {
        const WatchedColumn *const column = &watch->columns[index];
        const Telling telling = tell_apart(watch, column, table->history.scores);
        if (telling.pairs == 0 || column->copies > 1 ||
            (rule == REPEATS_CONFLICT && !telling.matters)) {
            continue;
        }
        id_sample_add(&tellers, ids_get(&watch->names, index));
        is_certain =
            is_certain || (telling.matters && (rule == REPEATS_CONFLICT || table->arms.count == 1 ||
                                               recurs(watch, column)));
        const double merit = (double)telling.pairs / log((double)column->values.count + 1);
        if (merit > best_merit) {
            best_merit = merit;
            best = index;
            most = telling;
        }
    }
    if (best == NO_INDEX || !reread_start(other)) {
        return best == NO_INDEX;
    }
    for (size_t row = 1; row < watch->count; row++) { /* the other reading: the last one stands */
        if (watch->rows[row].earlier != NO_INDEX) {
            other->scores[watch->rows[watch->rows[row].earlier].score] = NAN;
        }
    }
    Error doubt;
    error_set(&doubt, ERROR_INVALID, "line %zu has the %s of an earlier row, and column %s",
              most.line, rule == REPEATS_REFUSED ? "arm" : "arm and the task",
              id_sample_finish(&tellers));
    describe_repeats(watch, best, rule, &doubt);
    return reread_settle(other, is_certain, &doubt);
}

bool row_watch_check(const RowWatch *watch, ScoreTable *scores, const TableOptions *options,
                     RepeatRule rule, Error *error) {
    if (watch->count == 0) {
        return true;
    }
    Rereading other = {scores, options, error, NULL};
    bool ok = find_metrics(watch, &other);
    for (uint32_t index = 0; ok && index < watch->names.count; index++) {
        ok = find_answers(watch, index, &other) && find_non_results(watch, index, &other);
    }
    ok = ok && link_repeats(watch, error) && find_repeats(watch, rule, &other);
    free(other.scores);
    return ok;
}

void row_watch_free(RowWatch *watch) {
    for (size_t index = 0; index < watch->names.count; index++) {
        ids_free(&watch->columns[index].values);
        buffer_free(&watch->columns[index].hashes);
    }
    ids_free(&watch->names);
    free(watch->columns);
    free(watch->rows);
    buffer_free(&watch->id_columns);
}
