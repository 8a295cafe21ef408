#include "common/table/scores/matrix.h"

#include "common/base/array.h"
#include "common/base/limits.h"
#include "common/base/memory.h"
#include "common/json/fields.h"
#include "common/json/json_read.h"
#include "common/linalg/linalg.h"
#include "common/table/cells/encoding.h"
#include "common/table/cells/npy.h"
#include "common/table/cells/table_columns.h"
#include "common/table/scores/grid.h"
#include "common/table/scores/id_list.h"
#include "common/table/scores/odd_scores.h"
#include "common/table/scores/row_watch.h"

#include <math.h>

typedef struct {
    LabelledMatrix *matrix;
    size_t capacity;
    bool is_column;     /* one number an arm, which may be missing */
    const char *amount; /* what those numbers are, or NULL for scores */
    const IdTable *wanted;
    ScoreTable scores; /* the same numbers, to be checked */
    RowWatch watch;
} Builder;

static bool check_size(const Builder *builder, size_t arms, size_t width, Error *error) {
    if (builder->is_column && width > 1) {
        return FAIL(error, ERROR_INVALID, "expected one score an arm, not %zu", width);
    }
    if (arms > LIMIT_ARMS) {
        return FAIL(error, ERROR_OVER_LIMIT, "an experiment has at most %zu arms", LIMIT_ARMS);
    }
    if (width > LIMIT_DIMENSION) {
        return FAIL(error, ERROR_OVER_LIMIT, "a kernel has at most %zu features, not %zu",
                    LIMIT_DIMENSION, width);
    }
    return arms * width <= LIMIT_KERNEL_CELLS ||
           FAIL(error, ERROR_OVER_LIMIT, "a kernel has at most %zu cells", LIMIT_KERNEL_CELLS);
}

static bool read_npy(Text file, const TableOptions *options, const Builder *builder, Error *error) {
    NpyArray array;
    if (!npy_open(file, options, &array, error) ||
        !check_size(builder, array.rows, array.columns, error)) {
        return false;
    }
    LabelledMatrix *const matrix = builder->matrix;
    matrix->arm_count = array.rows;
    matrix->width = array.columns;
    matrix->values = memory_resize(NULL, array.rows * array.columns, sizeof(double), error);
    return matrix->values != NULL &&
           npy_read_rows(&array, 0, array.rows, builder->is_column, matrix->values, error);
}

static bool append_table_row(void *context, const Grid *grid, Text id, uint32_t row,
                             const GridValue *values, size_t count, Error *error) {
    Builder *const builder = context;
    const bool transposed = grid->options->arms_as_columns;
    const size_t rows = (size_t)row + 1;
    if (!(transposed ? check_size(builder, grid->width, rows, error)
                     : check_size(builder, rows, grid->width, error)) ||
        !ARRAY_RESERVE(builder->matrix->values, builder->capacity, rows * grid->width, error)) {
        return false;
    }
    double *const cells = builder->matrix->values + row * grid->width;
    for (size_t place = 0; place < grid->width; place++) {
        cells[place] = NAN;
    }
    for (size_t index = 0; index < count; index++) {
        const Text name = table_name(&grid->table, grid->columns[values[index].place]);
        cells[values[index].place] = values[index].value;
        if (builder->is_column &&
            (!scores_add_named(&builder->scores, transposed ? name : id, transposed ? id : name,
                               values[index].value, error) ||
             (!transposed &&
              !row_watch_add(&builder->watch, &grid->table, &builder->scores, row, error)))) {
            return false;
        }
    }
    for (size_t place = 0; place < grid->width && !builder->is_column; place++) {
        if (isnan(cells[place])) {
            error_set(error, ERROR_INVALID, "a kernel cannot have a missing value");
            return table_locate_column(&grid->table, grid->columns[place], error);
        }
    }
    return true;
}

static bool transpose(LabelledMatrix *matrix, Error *error) {
    double *const values = memory_new(matrix->arm_count * matrix->width, sizeof *values, error);
    if (values == NULL) {
        return false;
    }
    linalg_transpose(matrix->width, matrix->arm_count, matrix->values, values);
    free(matrix->values);
    matrix->values = values;
    return true;
}

static bool choose_values(Grid *grid, const Builder *builder, Error *error) {
    const TableOptions *const options = grid->options;
    const bool picks_one = builder->is_column && !options->arms_as_columns;
    if (options->score_column != NULL && !picks_one) {
        return table_options_refuse("the option {score_column} does not apply to this file", error);
    }
    grid->holds_amounts = grid->table.numbers.takes_currency = builder->amount != NULL;
    if (!picks_one) {
        return grid_choose_values(grid, NO_COLUMN, error);
    }
    size_t column = NO_COLUMN;
    const bool found =
        options->score_column != NULL
            ? columns_require(&grid->table, text_of(options->score_column), &column, error)
        : builder->amount != NULL
            ? columns_find(&grid->table, text_of(builder->amount), &column, error)
            : columns_guess(&grid->table, "score", HOLDS_SCORES, &column, error);
    return found && grid_choose_values(grid, column, error) &&
           (grid->width == 1 ||
            columns_advise(&grid->table,
                           builder->amount != NULL ? "name the right column in the option {column}"
                                                   : "name the scores in the option {score_column}",
                           error));
}

static bool read_grid(Grid *grid, Builder *builder, Error *error) {
    LabelledMatrix *const matrix = builder->matrix;
    if (!grid->options->arms_as_columns) {
        grid->wanted = builder->wanted;
        const bool ok =
            (!builder->is_column || row_watch_start(&builder->watch, &grid->table, error)) &&
            grid_read_rows(grid, &matrix->arms, append_table_row, builder, error);
        matrix->arm_count = matrix->arms.count;
        matrix->width = grid->width;
        return ok;
    }
    IdTable features = {0};
    const bool ok = grid_read_names(grid, &matrix->arms, error) &&
                    grid_read_rows(grid, &features, append_table_row, builder, error);
    matrix->arm_count = grid->width;
    matrix->width = features.count;
    ids_free(&features);
    return ok && transpose(matrix, error);
}

static bool append_json_row(Builder *builder, const json_t *item, Error *error) {
    LabelledMatrix *const matrix = builder->matrix;
    if (matrix->arm_count == 0) {
        matrix->width = builder->is_column ? 1 : json_array_size(item);
    }
    if (matrix->width == 0) {
        return FAIL(error, ERROR_INVALID, "expected an array of at least one number");
    }
    const size_t rows = matrix->arm_count + 1;
    if (!check_size(builder, rows, matrix->width, error) ||
        !ARRAY_RESERVE(matrix->values, builder->capacity, rows * matrix->width, error)) {
        return false;
    }
    double *const row = matrix->values + matrix->arm_count * matrix->width;
    *row = NAN;
    const bool ok = builder->is_column ? json_is_null(item) || value_read_number(item, row, error)
                                       : value_read_row(item, row, matrix->width, error);
    matrix->arm_count += ok;
    return ok;
}

static bool visit_item(void *context, size_t index, json_t *item, Error *error) {
    return append_json_row(context, item, error) || FAIL_AT(error, "row %zu", index + 1);
}

static bool visit_member(void *context, Text key, json_t *value, Error *error) {
    Builder *const builder = context;
    return id_list_add(&builder->matrix->arms, key, error) &&
           (append_json_row(builder, value, error) || FAIL_AT(error, "arm '%.*s'", TEXT_ARGS(key)));
}

static bool read_json(Text json, Builder *builder, Error *error) {
    *builder->matrix = (LabelledMatrix){.reading.format = "json"};
    const bool ok = json_text_is_object(json)
                        ? json_read_members(json, visit_member, builder, error)
                        : json_read_items(json, visit_item, builder, error);
    return ok && (builder->matrix->arm_count > 0 || FAIL(error, ERROR_INVALID, "it is empty"));
}

bool matrix_is_json_value(Text file, const TableOptions *options) {
    if (table_options_given(options) || !(json_text_is_array(file) || json_text_is_object(file))) {
        return false;
    }
    const Text text = encoding_trim(encoding_skip_mark(file));
    /* A title may start with a bracket, but the file ends otherwise. */
    if (!json_rows_match(text)) {
        return strchr("]}", text.data[text.size - 1]) != NULL;
    }
    JsonCursor cursor = json_cursor(text);
    Text key;
    Text value;
    return text.data[0] == '{' && !json_rows_are_lines(text) &&
           !(json_scan_next(&cursor, &key, &value) && value.data[0] == '{');
}

/* Where an id came twice, it can only improve on the error. */
static bool check_numbers(const Grid *grid, Builder *builder, Error *error) {
    ScoreTable *const scores = &builder->scores;
    const bool are_scores = builder->amount == NULL;
    return scores->history.score_count == 0 ||
           ((!(are_scores || grid->has_twice) ||
             row_watch_check(&builder->watch, scores, grid->options, REPEATS_REFUSED, error)) &&
            (!are_scores || grid->has_twice || odd_scores_check(scores, grid->options, error)));
}

static bool read_file(Text file, const TableOptions *options, Builder *builder, Error *error) {
    *builder->matrix = (LabelledMatrix){0};
    if (npy_is(file)) {
        builder->matrix->reading.format = "npy";
        return read_npy(file, options, builder, error);
    }
    if (matrix_is_json_value(file, options)) {
        return read_json(file, builder, error);
    }
    Grid grid;
    const TablePurpose purpose = builder->is_column ? TABLE_OF_ONE_NUMBER : TABLE_OF_FEATURES;
    ScoreTable *const scores = &builder->scores;
    scores->is_table = true;
    bool ok = grid_open(&grid, file, options, purpose, error) && grid_choose_key(&grid, error) &&
              choose_values(&grid, builder, error) && read_grid(&grid, builder, error);
    ok = (ok || grid.has_twice) && check_numbers(&grid, builder, error) && ok;
    builder->matrix->reading = scores->reading;
    scores->reading = (Reading){0};
    scores_free(scores);
    row_watch_free(&builder->watch);
    return grid_close(&grid, ok, &builder->matrix->reading, error);
}

bool matrix_read(Text file, const TableOptions *options, LabelledMatrix *matrix, Error *error) {
    return read_file(file, options, &(Builder){.matrix = matrix}, error);
}

bool matrix_read_amounts(Text file, const TableOptions *options, const char *name,
                         const IdTable *wanted, LabelledMatrix *matrix, Error *error) {
    Builder builder = {.matrix = matrix, .is_column = true, .amount = name, .wanted = wanted};
    return read_file(file, options, &builder, error);
}

bool matrix_read_column(Text file, const TableOptions *options, LabelledMatrix *matrix,
                        Error *error) {
    return read_file(file, options, &(Builder){.matrix = matrix, .is_column = true}, error);
}

bool matrix_read_json(Text json, LabelledMatrix *matrix, Error *error) {
    return read_json(json, &(Builder){.matrix = matrix}, error);
}

bool matrix_read_json_column(Text json, LabelledMatrix *matrix, Error *error) {
    return read_json(json, &(Builder){.matrix = matrix, .is_column = true}, error);
}

void matrix_free(LabelledMatrix *matrix) {
    ids_free(&matrix->arms);
    free(matrix->values);
    reading_free(&matrix->reading);
    *matrix = (LabelledMatrix){0};
}
