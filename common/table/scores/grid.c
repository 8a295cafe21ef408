#include "common/table/scores/grid.h"

#include "common/base/limits.h"
#include "common/table/cells/table_columns.h"
#include "common/table/scores/id_list.h"

#include <math.h>

static ColumnUse key_use(const Grid *grid) {
    return !grid->options->arms_as_columns      ? USE_ARM
           : grid->purpose == TABLE_OF_FEATURES ? USE_FEATURE
                                                : USE_TASK;
}

bool grid_open(Grid *grid, Text file, const TableOptions *options, TablePurpose purpose,
               Error *error) {
    *grid = (Grid){.options = options, .purpose = purpose, .key.has_label = options->label != NULL};
    Table *const table = &grid->table;
    const ColumnList *const ids = &options->id_column;
    return table_options_check(options, purpose, error) &&
           columns_open(table, file, options, NULL, error) &&
           columns_select(table, &options->label, options->label != NULL, USE_NONE, &grid->key,
                          error) &&
           columns_select(table, ids->items, ids->count, key_use(grid), &grid->key, error) &&
           score_cells_open(&grid->cells, table, options, error);
}

static bool guess_key(Grid *grid, Error *error) {
    Table *const table = &grid->table;
    TableKey *const key = &grid->key;
    const bool rows_are_arms = !grid->options->arms_as_columns;
    const ColumnRole role = rows_are_arms ? HOLDS_ARMS : HOLDS_TASKS;
    size_t first = 0;
    while (first + 1 < table->width && table->uses[first] != USE_NONE) {
        first++;
    }
    const ColumnRole first_role = column_name_role(table_name(table, first));
    const bool is_named = first_role == role || first_role == HOLDS_IDS;
    if (!is_named &&
        (!columns_guess_key(table, rows_are_arms ? "arm" : "task", role, key_use(grid), key,
                            error) ||
         !columns_guess_key(table, "id", HOLDS_IDS, key_use(grid), key, error) || key->count > 0)) {
        return key->count > 0;
    }
    key->columns[key->count++] = first;
    table_use(table, first, key_use(grid));
    grid->key_is_guessed = !is_named && table_name(table, first).size > 0;
    return first_role != (rows_are_arms ? HOLDS_TASKS : HOLDS_ARMS) ||
           columns_advise(table,
                          rows_are_arms
                              ? "the first column seems to hold tasks: set the option "
                                "{arms_as_columns}, or name the arms' column in {id_column}"
                              : "the first column seems to hold arms: leave out the "
                                "option {arms_as_columns}, or name it in {id_column}",
                          error);
}

bool grid_choose_key(Grid *grid, Error *error) {
    if (grid->key.count == 0 && !guess_key(grid, error)) {
        return false;
    }
    /* Beside another key, a first column without a name is a data frame's row number. */
    if (table_name(&grid->table, 0).size == 0 && grid->table.uses[0] == USE_NONE) {
        table_use(&grid->table, 0, USE_DROPPED);
    }
    return true;
}

bool grid_read_id(Grid *grid, Text *id, Error *error) {
    Table *const table = &grid->table;
    const Text name = table_name(table, grid->key.columns[0]);
    if (table->rows == 1 && grid->options->id_column.count == 0 && name.size > 0 &&
        name.data[name.size - 1] == 's' &&
        cell_is_digits(table_cell(table, grid->key.columns[0]))) {
        error_set(error, ERROR_INVALID, "the numbers under '%.*s' may be counts", TEXT_ARGS(name));
        return FAIL_ADVISING(error, "; name the column of ids in the option {id_column}");
    }
    return table_read_id(table, &grid->key, id, error);
}

bool grid_row_lacks(Grid *grid, size_t column) {
    const bool lacks = grid->table.format != TABLE_JSON && grid->table.row.count <= column;
    if (lacks && grid->short_rows++ == 0) {
        grid->first_short_line = grid->table.row.line;
    }
    return lacks;
}

static bool warn_of_short_rows(const Grid *grid, Reading *reading, Error *error) {
    Error warning;
    error_set(&warning, ERROR_INVALID,
              "line %zu has fewer cells than the header, so its last scores count as missing",
              grid->first_short_line);
    if (grid->short_rows > 1) {
        error_append(&warning, "; %zu rows are like that", grid->short_rows);
    }
    return grid->short_rows == 0 || reading_warn(reading, &warning, error);
}

bool grid_close(Grid *grid, bool ok, Reading *reading, Error *error) {
    const size_t second_header = grid->table.layout.second_header_line;
    if (!ok && error->kind == ERROR_INVALID && second_header > 0 &&
        grid->table.row.line <= second_header) {
        error_set(error, ERROR_INVALID,
                  "line %zu looks like a second header row, under line %zu; keep one row of names, "
                  "with a different name for each column",
                  second_header, grid->table.header.line);
    }
    ok = ok && table_describe(&grid->table, reading, error) &&
         warn_of_short_rows(grid, reading, error);
    table_close(&grid->table);
    arena_free(&grid->arena);
    return ok;
}

bool grid_choose_values(Grid *grid, size_t only, Error *error) {
    Table *const table = &grid->table;
    grid->columns = ARENA_NEW(&grid->arena, size_t, table->width);
    grid->places = ARENA_NEW(&grid->arena, uint32_t, table->width);
    if (!arena_ok(&grid->arena, error)) {
        return false;
    }
    for (size_t column = 0; column < table->width; column++) {
        const bool is_unused = table->uses[column] == USE_NONE;
        if (only == NO_COLUMN ? is_unused && table_name(table, column).size > 0
                              : column == only && table_is_free(table, column)) {
            table_use(table, column, USE_VALUES);
            grid->places[column] = (uint32_t)grid->width;
            grid->columns[grid->width++] = column;
        } else {
            grid->places[column] = NO_INDEX;
        }
    }
    if (grid->width > 0 && grid->purpose == TABLE_OF_FEATURES &&
        table->least_cells <= grid->columns[grid->width - 1]) {
        table->least_cells = grid->columns[grid->width - 1] + 1;
    }
    return grid->width > 0 || columns_advise(table, "no column is left for numbers", error);
}

bool grid_read_names(const Grid *grid, IdTable *names, Error *error) {
    for (size_t index = 0; index < grid->width; index++) {
        const size_t column = grid->columns[index];
        if (!id_list_add(names, table_name(&grid->table, column), error)) {
            return FAIL_AT(error, "line %zu: column %zu", grid->table.header.line, column + 1);
        }
    }
    return true;
}

/* What is known of the rows so far, from which the usual misreadings show. */
typedef struct {
    Grid *grid;
    IdTable *ids;
    GridVisitor visit;
    void *context;
    GridValue *values;
    size_t count;
    double *sums;
    double *counts;
    bool has_text_id;
    bool followed_gap;       /* as every row does in a double-spaced file */
    size_t most_prose_marks; /* in the id of a row that has values */
    size_t note_line;        /* of a likely note that no values have followed yet; else 0 */
    Error twice;
} GridReading;

static bool is_near(double value, double target) {
    return fabs(value - target) <= 0.01 * fabs(target) + 0.005;
}

bool grid_is_summary(double value, double sum, double count) {
    return is_near(value, sum) || (count > 0 && is_near(value, sum / count));
}

static bool sums_up_rows(const GridReading *reading) {
    bool is_summary = true;
    for (size_t index = 0; is_summary && index < reading->count; index++) {
        const GridValue cell = reading->values[index];
        is_summary =
            grid_is_summary(cell.value, reading->sums[cell.place], reading->counts[cell.place]);
    }
    return is_summary;
}

/* Either would otherwise pass for one more arm or task. */
static bool refuse_footer(const Grid *grid, Text id, GridReading *reading, Error *error) {
    const Cells *const row = &grid->table.row;
    const bool is_set_apart = row->follows_gap && !reading->followed_gap;
    reading->followed_gap = row->follows_gap;
    if (is_set_apart && (row->used == 1 || row->count < grid->table.width)) {
        return FAIL(error, ERROR_INVALID,
                    "'%.*s' stands apart and lacks values; remove it if it is a note, or write NA",
                    TEXT_ARGS(id));
    }
    return column_name_role(id) != HOLDS_TOTALS || !sums_up_rows(reading) ||
           FAIL(error, ERROR_INVALID, "'%.*s' sums up the rows above it; remove that row",
                TEXT_ARGS(id));
}

/* An arm may have no scores, so only its id tells a note directly under the table from one. */
static void watch_for_note(const Table *table, Text id, GridReading *reading) {
    const Cells *const row = &table->row;
    size_t marks = 0;
    for (size_t index = 0; index < id.size; index++) {
        marks += strchr(" :#*", id.data[index]) != NULL;
    }
    if (table->format == TABLE_JSON ||
        (row->used > 1 &&
         (row->count >= table->width || memmem(id.data, id.size, ": ", 2) == NULL))) {
        reading->note_line = 0;
        if (marks > reading->most_prose_marks) {
            reading->most_prose_marks = marks;
        }
    } else if (marks > reading->most_prose_marks && reading->note_line == 0) {
        reading->note_line = row->line;
    }
}

/* Columns of text are to be dropped only where the numbers are in the others. */
static void advise_on_text(const Grid *grid, size_t failed, Error *error) {
    const Table *const table = &grid->table;
    IdSample labels = {0};
    size_t numbers = 0;
    for (size_t index = 0; index < grid->width; index++) {
        const size_t column = grid->columns[index];
        const CellKind kind = cell_kind(table_cell(table, column));
        numbers += kind == CELL_NUMBER;
        if (kind == CELL_TEXT) {
            id_sample_add(&labels, table_name(table, column));
        }
    }
    const bool is_label =
        cell_kind(table_cell(table, failed)) == CELL_TEXT && table->rows == 1 &&
        column_name_role(table_name(table, failed)) != HOLDS_SCORES &&
        grid->cells.word_count == 0 &&
        (numbers >= labels.count || numbers > 1 || grid->purpose == TABLE_OF_FEATURES);
    if (is_label) {
        if (labels.count > 1) {
            error_append(error, "; the columns of text are %s", id_sample_finish(&labels));
        }
        error_advise(error,
                     "; the option {drop} leaves a column out, and {id_column} names the ids");
    } else if (grid->purpose != TABLE_OF_FEATURES) {
        score_cells_advise(&grid->cells, table, failed, error);
    }
}

static bool read_values(Grid *grid, Text id, GridReading *reading, Error *error) {
    Table *const table = &grid->table;
    reading->count = 0;
    for (size_t cell = 0; cell < table->row.count && cell < table->width; cell++) {
        const size_t column = table_column_of(table, cell);
        GridValue *const value = &reading->values[reading->count];
        if (grid->places[column] == NO_INDEX) {
            if (table->uses[column] == USE_NONE && grid->purpose != TABLE_OF_ONE_NUMBER &&
                table_cell(table, column).size > 0) {
                return FAIL(error, ERROR_INVALID, "column %zu has a value but no name", column + 1);
            }
        } else if (score_cells_read(&grid->cells, table, column, &value->value, error)) {
            value->place = grid->places[column];
            reading->count += isnan(value->value) ? 0 : 1;
        } else if (grid->holds_amounts) {
            return FAIL_AT(error, "'%.*s'", TEXT_ARGS(id));
        } else {
            advise_on_text(grid, column, error);
            return false;
        }
    }
    grid_row_lacks(grid, grid->columns[grid->width - 1]);
    return true;
}

static bool read_row(void *context, Error *error) {
    GridReading *const reading = context;
    Grid *const grid = reading->grid;
    Table *const table = &grid->table;
    const size_t most = grid->options->arms_as_columns ? LIMIT_HISTORY_TASKS : LIMIT_ARMS;
    const size_t known = reading->ids->count;
    Text id = {0};
    uint32_t row = 0;
    if (table->rows > most) {
        return FAIL(error, ERROR_OVER_LIMIT, "the table has more than %zu rows", most);
    }
    if (grid->wanted != NULL && table_read_key(table, &grid->key, &id, error) &&
        (id.size == 0 || ids_find(grid->wanted, id) == NO_INDEX)) {
        table->rows--;
        table->rows_left_out++;
        return true;
    }
    if (!grid_read_id(grid, &id, error) || !read_values(grid, id, reading, error) ||
        !ids_intern(reading->ids, id, &row, error) ||
        (known > 0 && !refuse_footer(grid, id, reading, error))) {
        return false;
    }
    if (row < known && reading->twice.kind == ERROR_NONE) {
        error_set(&reading->twice, ERROR_INVALID, "line %zu: '%.*s' appears twice", table->row.line,
                  TEXT_ARGS(id));
        error_advise(
            &reading->twice,
            "; {id_column} may name several columns, and {where} keeps the rows of one kind");
    }
    watch_for_note(table, id, reading);
    reading->has_text_id = reading->has_text_id || cell_kind(id) != CELL_NUMBER;
    for (size_t index = 0; index < reading->count; index++) {
        reading->sums[reading->values[index].place] += reading->values[index].value;
        reading->counts[reading->values[index].place]++;
    }
    return reading->visit(reading->context, grid, id, row, reading->values, reading->count, error);
}

bool grid_read_rows(Grid *grid, IdTable *ids, GridVisitor visit, void *context, Error *error) {
    Table *const table = &grid->table;
    GridReading reading = {grid,
                           ids,
                           visit,
                           context,
                           .values = ARENA_NEW(&grid->arena, GridValue, grid->width + 1),
                           .sums = ARENA_NEW(&grid->arena, double, grid->width),
                           .counts = ARENA_NEW(&grid->arena, double, grid->width)};
    const bool ok =
        arena_ok(&grid->arena, error) && table_read_rows(table, read_row, &reading, error);
    if (ok && ids->count == 0) {
        return grid->wanted != NULL && table->rows_left_out > 0
                   ? columns_advise(table,
                                    "no row is an arm's. Ids are compared exactly, and the "
                                    "option {id_column} names their column",
                                    error)
                   : columns_refuse_no_rows(table, error);
    }
    if (ok && reading.twice.kind != ERROR_NONE) {
        grid->has_twice = true;
        *error = reading.twice;
        return false;
    }
    if (ok && reading.note_line > 0) {
        return FAIL(error, ERROR_INVALID,
                    "line %zu has no values and reads like a note; remove it, or write NA",
                    reading.note_line);
    }
    if (ok && grid->key_is_guessed && grid->wanted == NULL && !reading.has_text_id) {
        return columns_advise(&grid->table,
                              "the first column holds numbers, which may be ids or values: name "
                              "the column of ids in the option {id_column}, or add one",
                              error);
    }
    return ok;
}
