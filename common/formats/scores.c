#include "common/formats/scores.h"

#include "common/base/array.h"
#include "common/base/limits.h"
#include "common/base/memory.h"
#include "common/formats/grid.h"
#include "common/formats/id_list.h"
#include "common/formats/npy.h"
#include "common/formats/table_columns.h"

#include <math.h>

bool scores_add(ScoreTable *table, uint32_t arm, uint32_t task, double score, Error *error) {
    History *const history = &table->history;
    if (arm >= LIMIT_ARMS || task >= LIMIT_HISTORY_TASKS ||
        (history->score_count == LIMIT_HISTORY_SCORES && !isnan(score))) {
        return FAIL(error, ERROR_OVER_LIMIT,
                    "a history has at most %zu arms, %zu tasks and %zu scores", LIMIT_ARMS,
                    LIMIT_HISTORY_TASKS, LIMIT_HISTORY_SCORES);
    }
    history->arm_count = arm < history->arm_count ? history->arm_count : (size_t)arm + 1;
    history->task_count = task < history->task_count ? history->task_count : (size_t)task + 1;
    if (isnan(score)) {
        return true;
    }
    if (!ARRAY_RESERVE(history->scores, table->score_capacity, history->score_count + 1, error)) {
        return false;
    }
    history->scores[history->score_count++] = (Score){arm, task, score};
    return true;
}

bool scores_add_named(ScoreTable *table, Text arm, Text task, double score, Error *error) {
    uint32_t arm_index = 0;
    uint32_t task_index = 0;
    return ids_intern(&table->arms, arm, &arm_index, error) &&
           ids_intern(&table->tasks, task, &task_index, error) &&
           scores_add(table, arm_index, task_index, score, error);
}

bool scores_finish(ScoreTable *table, Error *error) {
    if (table->history.score_count == 0) {
        return FAIL(error, ERROR_INVALID, "it holds no score");
    }
    return !table->by_position || (id_list_count(&table->arms, table->history.arm_count, error) &&
                                   id_list_count(&table->tasks, table->history.task_count, error));
}

static bool read_npy(Text file, const TableOptions *options, ScoreTable *table, Error *error) {
    NpyArray array;
    if (!npy_open(file, options, &array, error)) {
        return false;
    }
    /* Adding the last cell first checks the limits before anything is allocated. */
    const size_t last_arm = array.rows < NO_INDEX ? array.rows - 1 : NO_INDEX;
    const size_t last_task = array.columns < NO_INDEX ? array.columns - 1 : NO_INDEX;
    if (!scores_add(table, (uint32_t)last_arm, (uint32_t)last_task, NAN, error)) {
        return false;
    }
    table->by_position = true;
    double *const row = memory_new(array.columns, sizeof *row, error);
    bool ok = row != NULL;
    for (uint32_t arm = 0; ok && arm < array.rows; arm++) {
        ok = npy_read_rows(&array, arm, 1, true, row, error);
        for (uint32_t task = 0; ok && task < array.columns; task++) {
            ok = scores_add(table, arm, task, row[task], error);
        }
    }
    free(row);
    return ok;
}

static bool add_dense_row(void *context, const Grid *grid, uint32_t row, const double *values,
                          Error *error) {
    const bool turned = grid->options->arms_as_columns;
    for (uint32_t index = 0; index < grid->width; index++) {
        if (!scores_add(context, turned ? index : row, turned ? row : index, values[index],
                        error)) {
            return false;
        }
    }
    return true;
}

static bool read_dense(Grid *grid, ScoreTable *table, Error *error) {
    const bool turned = grid->options->arms_as_columns;
    if (!grid_choose_values(grid, NO_COLUMN, error) ||
        !grid_read_names(grid, turned ? &table->arms : &table->tasks, error)) {
        return false;
    }
    if (grid_read_rows(grid, turned ? &table->tasks : &table->arms, add_dense_row, table, error)) {
        return true;
    }
    if (error->kind == ERROR_INVALID && !turned && grid->width == 2) {
        error_set(error, ERROR_INVALID,
                  "%s. If each row is one score, set the options task_column and score_column",
                  error->detail);
    }
    return false;
}

static bool read_long(Grid *grid, size_t task_column, size_t score_column, ScoreTable *scores,
                      Error *error) {
    Table *const table = &grid->table;
    const TableKey task_key = {{task_column}, 1};
    while (table_next(table, error)) {
        if (table_ended(table)) {
            return true;
        }
        Text arm;
        Text task;
        double score = 0;
        if (!table_check_width(table, error) || !table_read_id(table, &grid->key, &arm, error) ||
            !table_read_id(table, &task_key, &task, error) ||
            !table_read_number(table, score_column, &score, error) ||
            !scores_add_named(scores, arm, task, score, error)) {
            return table_locate(table, error);
        }
    }
    return false;
}

static bool find_column(const Grid *grid, const char *given, const char *usual, ColumnRole role,
                        size_t *column, Error *error) {
    return given != NULL ? columns_require(&grid->table, text_of(given), column, error)
                         : columns_guess(&grid->table, grid->taken, usual, role, column, error);
}

/* The form is long where a column holds tasks, or an option says so. */
static bool read_table(Grid *grid, ScoreTable *scores, Error *error) {
    const TableOptions *const options = grid->options;
    const bool said_long = options->task_column != NULL || options->score_column != NULL;
    if (options->arms_as_columns) {
        return said_long ? FAIL(error, ERROR_INVALID,
                                "with arms_as_columns, name the column of tasks in id_column; "
                                "task_column and score_column are for one score a row")
                         : read_dense(grid, scores, error);
    }
    size_t task = NO_COLUMN;
    size_t score = NO_COLUMN;
    if (!find_column(grid, options->task_column, "task", HOLDS_TASKS, &task, error) ||
        !find_column(grid, options->score_column, "score", HOLDS_SCORES, &score, error)) {
        return false;
    }
    if (task == NO_COLUMN && !said_long) {
        return read_dense(grid, scores, error);
    }
    if (task == NO_COLUMN || score == NO_COLUMN || task == score) {
        return columns_refuse(&grid->table,
                              "with one score a row, name the tasks' column in the option "
                              "task_column and the scores' in score_column",
                              error);
    }
    const bool is_key_doubtful = grid->key_is_guessed || grid->key.columns[0] == 0;
    if (grid->taken[task] || grid->taken[score] ||
        (is_key_doubtful && options->id_column.count == 0 && grid->table.width > 3 &&
         column_name_role(table_name(&grid->table, grid->key.columns[0])) != HOLDS_ARMS)) {
        return columns_refuse(&grid->table,
                              "name the arms' column in the option id_column, apart from the "
                              "tasks' and the scores'",
                              error);
    }
    return read_long(grid, task, score, scores, error);
}

bool scores_read(Text file, const TableOptions *options, ScoreTable *table, Error *error) {
    *table = (ScoreTable){0};
    if (npy_is(file)) {
        return read_npy(file, options, table, error) && scores_finish(table, error);
    }
    Grid grid;
    const bool ok = grid_open(&grid, file, options, error) && read_table(&grid, table, error);
    grid_close(&grid);
    return ok && scores_finish(table, error);
}

void scores_free(ScoreTable *table) {
    ids_free(&table->arms);
    ids_free(&table->tasks);
    free(table->history.scores);
    *table = (ScoreTable){0};
}
