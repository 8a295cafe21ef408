#include "common/table/scores/scores_table.h"

#include "common/table/cells/table_columns.h"
#include "common/table/cells/tools.h"
#include "common/table/scores/grid.h"
#include "common/table/scores/odd_scores.h"

#include <math.h>

enum {
    WIDEST_LONG_TABLE = 4 /* that is likely to be mistaken for a dense one */
};

typedef struct {
    ScoreTable *scores;
    uint32_t *numbers; /* of the grid's columns, as tasks or arms */
} DenseTable;

static bool add_dense_row(void *context, const Grid *grid, Text id, uint32_t row,
                          const GridValue *values, size_t count, Error *error) {
    const DenseTable *const dense = context;
    const bool transposed = grid->options->arms_as_columns;
    bool ok =
        ids_intern(transposed ? &dense->scores->tasks : &dense->scores->arms, id, &row, error);
    for (size_t index = 0; ok && index < count; index++) {
        const uint32_t column = dense->numbers[values[index].place];
        ok = scores_add(dense->scores, transposed ? column : row, transposed ? row : column,
                        values[index].value, error);
    }
    return ok;
}

static bool read_dense(Grid *grid, ScoreTable *scores, Error *error) {
    const bool transposed = scores->arms_are_columns = grid->options->arms_as_columns;
    DenseTable dense = {scores, ARENA_NEW(&grid->arena, uint32_t, grid->table.width)};
    IdTable names = {0};
    IdTable rows = {0};
    bool ok = arena_ok(&grid->arena, error) && grid_choose_key(grid, error) &&
              grid_choose_values(grid, NO_COLUMN, error) && grid_read_names(grid, &names, error);
    for (uint32_t index = 0; ok && index < names.count; index++) {
        ok = ids_intern(transposed ? &scores->arms : &scores->tasks, ids_get(&names, index),
                        &dense.numbers[index], error);
    }
    const bool has_header = ok;
    ok = ok && grid_read_rows(grid, &rows, add_dense_row, &dense, error);
    ids_free(&names);
    ids_free(&rows);
    if (ok || !has_header) {
        return ok;
    }
    return error->kind == ERROR_INVALID && !transposed && grid->table.format != TABLE_MARKDOWN &&
           (grid->width <= WIDEST_LONG_TABLE || grid->table.format == TABLE_JSON) &&
           FAIL_ADVISING(
               error,
               ". If each row is one score, set the options {task_column} and {score_column}");
}

/* A table with one score a row. */
typedef struct {
    Grid *grid;
    const char *arm; /* of every row, or NULL */
    TableKey task;
    size_t score;
    size_t failed;  /* as in an export, or NO_COLUMN */
    size_t failure; /* as in a run's trials.jsonl, or NO_COLUMN */
    RowWatch *watch;
    ScoreTable *scores;
} LongTable;

/* The column that is named like arms, or else the only one that is left. */
static bool choose_arm_column(Grid *grid, Error *error) {
    Table *const table = &grid->table;
    TableKey *const key = &grid->key;
    if (!columns_guess_key(table, "arm", HOLDS_ARMS, USE_ARM, key, error) ||
        !columns_guess_key(table, "key", HOLDS_ARMS, USE_ARM, key, error) || key->count > 0) {
        return key->count > 0;
    }
    for (size_t index = 0; index < table->width; index++) {
        if (table->uses[index] == USE_NONE && table_name(table, index).size > 0) {
            key->columns[0] = index;
            key->count++;
        }
    }
    table_use(table, key->columns[0], USE_ARM);
    return key->count == 1 ||
           columns_advise(table,
                          "name the arms' column in the option {id_column}, or the file's one "
                          "arm in {arm}",
                          error);
}

static bool has_failed(const LongTable *source) {
    const Table *const table = &source->grid->table;
    return score_cells_failed(&source->grid->cells, table) ||
           cells_agree(table_cell(table, source->failed), text_of("true")) ||
           cell_kind(table_cell(table, source->failure)) != CELL_MISSING;
}

static bool read_long_row(void *context, Error *error) {
    const LongTable *const source = context;
    ScoreTable *const scores = source->scores;
    Grid *const grid = source->grid;
    Table *const table = &grid->table;
    Text arm = text_of(source->arm);
    Text task;
    uint32_t arm_index = 0;
    uint32_t task_index = 0;
    double score = 0;
    if (grid_row_lacks(grid, source->score)) { /* it may be a note, so its ids are not taken */
        return true;
    }
    if ((arm.data == NULL && !grid_read_id(grid, &arm, error)) ||
        !ids_intern(&scores->arms, arm, &arm_index, error) ||
        !table_read_id(table, &source->task, &task, error) ||
        !ids_intern(&scores->tasks, task, &task_index, error)) {
        return false;
    }
    if (!score_cells_read(&grid->cells, table, source->score, &score, error)) {
        score_cells_advise(&grid->cells, table, source->score, error);
        return false;
    }
    if (isnan(score) && has_failed(source)) {
        buffer_add(&scores->failures, &(Score){arm_index, task_index, score}, sizeof(Score));
    }
    return buffer_ok(&scores->failures, error) &&
           scores_add(scores, arm_index, task_index, score, error) &&
           (isnan(score) || row_watch_add(source->watch, table, scores,
                                          (uint64_t)arm_index << 32 | task_index, error));
}

static bool find_own_columns(LongTable *source, Error *error) {
    const Table *const table = &source->grid->table;
    size_t status = NO_COLUMN;
    size_t repeat = NO_COLUMN;
    const bool ok = columns_find(table, text_of("failed"), &source->failed, error) &&
                    columns_find(table, text_of("failure"), &source->failure, error) &&
                    columns_find(table, text_of("reward_status"), &status, error) &&
                    columns_find(table, text_of("repeat"), &repeat, error);
    source->failure =
        table->format == TABLE_JSON && repeat != NO_COLUMN ? source->failure : NO_COLUMN;
    source->scores->is_ours = status != NO_COLUMN || source->failure != NO_COLUMN;
    return ok;
}

static bool read_long(LongTable *source, Error *error) {
    ScoreTable *const scores = source->scores;
    Grid *const grid = source->grid;
    Table *const table = &grid->table;
    scores->repeats_ids = true;
    if (source->arm != NULL ? !id_check(text_of(source->arm), error)
                            : !choose_arm_column(grid, error)) {
        return false;
    }
    const bool ok =
        odd_scores_check_arrow(table_name(table, source->score), grid->options, error) &&
        find_own_columns(source, error) && row_watch_start(source->watch, table, error) &&
        table_read_rows(table, read_long_row, source, error);
    if (ok && source->arm == NULL && grid->options->id_column.count == 0 &&
        scores->tasks.count > 1 && scores->arms.count == table->rows &&
        column_name_role(table_name(table, grid->key.columns[0])) == HOLDS_OTHER) {
        return columns_advise(table,
                              "no id comes twice in the one column that is left for arms; "
                              "name theirs in the option {id_column}",
                              error);
    }
    return ok && (table->rows > 0 || columns_refuse_no_rows(table, error)) &&
           score_cells_finish(&grid->cells, table, true, &scores->reading, error);
}

static bool find_task_column(LongTable *source, Error *error) {
    Table *const table = &source->grid->table;
    const TableOptions *const options = source->grid->options;
    TableKey *const task = &source->task;
    if (options->task_column != NULL) {
        const TableKey *const arm = &source->grid->key;
        bool ok = columns_select(table, &options->task_column, 1, USE_TASK, task, error);
        for (size_t part = arm->has_label; ok && part < arm->count; part++) {
            ok = table->uses[arm->columns[part]] == USE_ARM ||
                 table_options_refuse("{id_column}, {task_column}, {score_column} and {drop} must "
                                      "name different columns",
                                      error);
        }
        return ok;
    }
    return columns_guess_key(table, "task", HOLDS_TASKS, USE_TASK, task, error) &&
           (source->arm == NULL ||
            columns_guess_key(table, "doc_id", HOLDS_IDS, USE_TASK, task, error));
}

/* The form is long where a column holds tasks. An empty task_column says that none does. */
static bool read_table(LongTable *source, Error *error) {
    Grid *const grid = source->grid;
    const TableOptions *const options = grid->options;
    const char *const named =
        options->score_column != NULL ? options->score_column : options->answer_column;
    const bool no_task_column = options->task_column != NULL && options->task_column[0] == '\0';
    const bool said_long =
        (options->task_column != NULL && !no_task_column) || named != NULL || source->arm != NULL;
    if (options->arms_as_columns || no_task_column) {
        return said_long ? table_options_refuse(
                               "{task_column}, {score_column}, {answer_column} and {arm} are for "
                               "one score a row; with {arms_as_columns}, name the column of tasks "
                               "in {id_column}",
                               error)
                         : read_dense(grid, source->scores, error);
    }
    if (source->arm != NULL && grid->key.count > 0) {
        return table_options_refuse("give {id_column} or {arm}, not both", error);
    }
    if (!find_task_column(source, error) ||
        !score_cells_find(&grid->cells, &grid->table, options, &source->score, error)) {
        return false;
    }
    if (source->task.count == 0 && !said_long && grid->cells.gold == NO_COLUMN) {
        return read_dense(grid, source->scores, error);
    }
    if (source->task.count == 0) {
        return columns_advise(&grid->table,
                              "if each row is one trial, name the column of tasks in the option "
                              "{task_column}; if each row is a task, set {arms_as_columns}",
                              error);
    }
    if (source->score == NO_COLUMN) {
        return score_cells_refuse_none(&grid->cells, &grid->table, true, error);
    }
    table_use(&grid->table, source->score, USE_VALUES);
    return read_long(source, error);
}

bool scores_table_add(Text file, const TableOptions *options, const char *arm, ScoreTable *scores,
                      RowWatch *watch, Error *error) {
    ToolOptions tool;
    if (!tool_options(options, file, false, &tool, error)) {
        return false;
    }
    scores->is_table = true;
    Grid grid;
    LongTable source = {.grid = &grid, .arm = arm, .watch = watch, .scores = scores};
    const bool ok =
        grid_open(&grid, file, &tool.options, TABLE_OF_SCORES, error) && read_table(&source, error);
    return grid_close(&grid, ok, &scores->reading, error);
}
