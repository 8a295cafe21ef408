#include "server/recommender/feedback/feedback_table.h"

#include "common/base/limits.h"
#include "common/estimate/summary/reward.h"
#include "common/table/cells/csv_write.h"
#include "common/table/cells/table_columns.h"
#include "common/table/scores/column_checks.h"

#include <math.h>

/* The usual names of each column. All but the first are other people's words, such as the results
 * page's, and count only in a file that calls its rewards so too: task,trial,reward has no rounds.
 */
static const char *const ROUND_NAMES[] = {"round", "trial", NULL};
static const char *const TASK_NAMES[] = {"task", NULL};
static const char *const ARM_NAMES[] = {"arm", "candidate", "worker", "model", NULL};
static const char *const REWARD_NAMES[] = {"reward", "score", NULL};

bool feedback_layout_names_columns(const FeedbackLayout *layout) {
    return layout->round_column != NULL || layout->task_column != NULL ||
           layout->arm_column != NULL || layout->reward_column != NULL || layout->arm != NULL ||
           layout->reward_map != NULL || layout->answer_column != NULL ||
           layout->gold_column != NULL || layout->where != NULL;
}

static bool find_column(const Table *table, const char *given, const char *const *usual,
                        bool other_words, size_t *column, Error *error) {
    *column = NO_COLUMN;
    if (given != NULL) {
        return given[0] == '\0' || columns_require(table, text_of(given), column, error);
    }
    bool ok = true;
    for (size_t index = 0;
         ok && *column == NO_COLUMN && usual[index] != NULL && (index == 0 || other_words);
         index++) {
        ok = columns_find(table, text_of(usual[index]), column, error);
    }
    return ok;
}

static bool find_key(Table *table, const char *given, const char *const *usual, bool other_words,
                     ColumnUse use, TableKey *key, Error *error) {
    if (given != NULL && given[0] != '\0') {
        return columns_select(table, &given, 1, use, key, error);
    }
    const bool ok = find_column(table, given, usual, other_words, key->columns, error);
    key->count = key->columns[0] != NO_COLUMN;
    table_use_key(table, key, use);
    return ok;
}

static bool find_reward(FeedbackTable *source, const FeedbackLayout *layout, bool *other_words,
                        Error *error) {
    const Table *const table = &source->table;
    if (layout->gold_column != NULL) {
        const char *const name = layout->answer_column == NULL ? "answer" : layout->answer_column;
        return columns_require(table, text_of(name), &source->reward, error) &&
               (source->reward != source->cells.gold ||
                table_options_refuse("{answer_column} and {gold_column} must differ", error));
    }
    if (!find_column(table, layout->reward_column, REWARD_NAMES, false, &source->reward, error)) {
        return false;
    }
    *other_words = source->reward == NO_COLUMN && layout->reward_column == NULL;
    if (*other_words && !find_column(table, NULL, REWARD_NAMES, true, &source->reward, error)) {
        return false;
    }
    if (source->reward == NO_COLUMN) {
        /* JSON Lines of nothing but failures have no other key. */
        *other_words = false;
        return (table->format == TABLE_JSON && source->failed != NO_COLUMN) ||
               columns_advise(table,
                              "there is no column 'reward' or 'score': name one in {reward_column}",
                              error);
    }
    return layout->reward_column != NULL ||
           score_cells_refuse_pay(&source->cells, table, source->reward, error);
}

/* The JSON export says "status". Other files use that word for their own ends, so it takes the
 * export's "reason" beside it. */
static bool find_status(const Table *table, size_t *column, Error *error) {
    size_t reason = NO_COLUMN;
    return columns_find(table, text_of("reward_status"), column, error) &&
           (*column != NO_COLUMN || table->format != TABLE_JSON ||
            (columns_find(table, text_of("reason"), &reason, error) &&
             (reason == NO_COLUMN || columns_find(table, text_of("status"), column, error))));
}

static bool find_columns(FeedbackTable *source, const FeedbackLayout *layout, bool observed,
                         Error *error) {
    Table *const table = &source->table;
    bool other_words = false;
    if (!columns_find(table, text_of("failed"), &source->failed, error) ||
        !find_reward(source, layout, &other_words, error) ||
        !find_column(table, observed ? "" : layout->round_column, ROUND_NAMES, other_words,
                     &source->round, error) ||
        !find_key(table, layout->task_column, TASK_NAMES, other_words, USE_TASK, &source->task,
                  error) ||
        !find_key(table, layout->arm != NULL ? "" : layout->arm_column, ARM_NAMES, other_words,
                  USE_ARM, &source->arm, error) ||
        !find_status(table, &source->status, error)) {
        return false;
    }
    table_use(table, source->round, USE_ROUND);
    table_use(table, source->status, USE_STATUS);
    table_use(table, source->failed, USE_STATUS);
    table_use(table, source->reward, USE_VALUES);
    if (source->reward != NO_COLUMN &&
        table->least_cells <= source->reward) { /* or a file that was cut short would pass */
        table->least_cells = source->reward + 1;
    }
    if (source->reward != NO_COLUMN && source->reward == source->round) {
        return table_options_refuse("{reward_column} and {round_column} must differ", error);
    }
    if (observed) {
        return (source->task.count > 0 && (source->arm.count > 0 || layout->arm != NULL)) ||
               columns_advise(table,
                              source->task.count == 0
                                  ? "there is no column 'task': name one in {task_column}"
                                  : "there is no column 'arm': name one in {arm_column}, or the "
                                    "file's one arm in {arm}",
                              error);
    }
    return source->round != NO_COLUMN || source->task.count > 0 ||
           columns_advise(table,
                          "there is no column 'round' or 'task': name one in {round_column} or "
                          "{task_column}",
                          error);
}

static bool read_options(const FeedbackLayout *layout, TableOptions *options, Error *error) {
    *options = (TableOptions){.score_column = layout->reward_column,
                              .score_map = layout->reward_map,
                              .answer_column = layout->answer_column,
                              .gold_column = layout->gold_column,
                              .dialect = layout->dialect};
    const json_t *const where = layout->where;
    const size_t count = json_is_array(where) ? json_array_size(where) : where != NULL;
    for (size_t index = 0; index < count; index++) {
        const json_t *const item = json_is_array(where) ? json_array_get(where, index) : where;
        if (!table_options_set(options, "where", json_string_value(item), error)) {
            return FAIL_AT(error, "'where'");
        }
    }
    if (layout->arm != NULL && layout->arm_column != NULL) {
        return table_options_refuse("give {arm_column} or {arm}, not both", error);
    }
    return layout->arm == NULL || id_check(text_of(layout->arm), error) || FAIL_AT(error, "'arm'");
}

static const char *or_usual(const char *given, const char *const *usual) {
    return given == NULL ? usual[0] : given;
}

bool feedback_table_open(FeedbackTable *source, Text file, const FeedbackLayout *layout,
                         bool observed, Error *error) {
    *source = (FeedbackTable){.only_arm = layout->arm};
    const char *const names[] = {or_usual(layout->round_column, ROUND_NAMES),
                                 or_usual(layout->task_column, TASK_NAMES),
                                 or_usual(layout->arm_column, ARM_NAMES), ROUND_NAMES[1], NULL};
    TableOptions options;
    return read_options(layout, &options, error) &&
           table_open(&source->table, file, &options, names, error) &&
           columns_filter(&source->table, &options.where, error) &&
           score_cells_open(&source->cells, &source->table, &options, "reward", error) &&
           find_columns(source, layout, observed, error);
}

void feedback_table_close(FeedbackTable *source) {
    table_close(&source->table);
    buffer_free(&source->ids[0]);
    buffer_free(&source->ids[1]);
}

static bool read_status(const FeedbackTable *source, const char **status, bool *counts,
                        Error *error) {
    const Text cell = table_cell(&source->table, source->status);
    for (size_t index = 0; index < FEEDBACK_STATUS_COUNT; index++) {
        if (cells_agree(cell, text_of(FEEDBACK_STATUSES[index]))) {
            *status = FEEDBACK_STATUSES[index];
            *counts = feedback_status_counts((FeedbackStatus)index);
            return true;
        }
    }
    *counts = true;
    return cell.size == 0 || source->table.format == TABLE_JSON ||
           FAIL(error, ERROR_INVALID,
                "reward_status must be counted, held, observed, rejected or voided, not '%.*s'",
                TEXT_ARGS(cell));
}

/* A round is whole, so 2,000 and 2.000 are not let through as 2 unless the mark is declared. */
static bool read_round(const Table *table, size_t column, uint64_t *round, Error *error) {
    const Text cell = table_cell(table, column);
    NumberStyle style = {.declared = table->numbers.declared, .is_plain = true};
    double number = 0;
    if (!cell_read_number(cell, table->row.line, &style, &number, error) ||
        (!isnan(number) &&
         (number < 1 || number >= (double)LIMIT_SAFE_INTEGER || number != floor(number) ||
          !cell_has_digit(cell) || !number_style_confirm(&style, error)))) {
        error_set(error, ERROR_INVALID,
                  "a round is a whole number from 1, without a mark for thousands, not '%.*s'",
                  TEXT_ARGS(cell));
        return table_locate_column(table, column, error);
    }
    *round = isnan(number) ? 0 : (uint64_t)number;
    return true;
}

/* The guards that an export puts into an id do not count towards its length. */
static bool read_id(FeedbackTable *source, const TableKey *key, Buffer *space, Text *id,
                    Error *error) {
    Table *const table = &source->table;
    buffer_truncate(space, 0);
    if (key->count == 1 && table->format == TABLE_DELIMITED) {
        csv_unguard(space, table_cell(table, key->columns[0]), source->status != NO_COLUMN);
    } else if (table_read_key(table, key, id, error)) {
        buffer_add(space, id->data, id->size);
    } else {
        return false;
    }
    *id = space->size == 0 ? text_of(NULL) : buffer_text(space);
    return buffer_ok(space, error) && (id->size == 0 || id_check(*id, error) ||
                                       table_locate_column(table, key->columns[0], error));
}

/* A blank or NA says that there is no score. In CSV, NaN and null come from a scorer that went
 * wrong, and are refused as they are in a JSON request. */
static bool read_reward(FeedbackTable *source, double *reward, Error *error) {
    Table *const table = &source->table;
    const Text cell = table_cell(table, source->reward);
    const Text failed = table_cell(table, source->failed);
    if (cell.size == 0 &&
        (cells_agree(failed, text_of("true")) || cells_agree(failed, text_of("1")))) {
        *reward = REWARD_FAILED;
        return true;
    }
    if (source->reward == NO_COLUMN) {
        return FAIL(error, ERROR_INVALID, "there is no 'reward', and the trial has not failed");
    }
    if (!score_cells_read(&source->cells, table, source->reward, reward, error)) {
        score_cells_advise(&source->cells, table, source->reward, error);
        return false;
    }
    if (isnan(*reward) && score_cells_are_plain(&source->cells) &&
        (cells_agree(cell, text_of("nan")) || cells_agree(cell, text_of("null")))) {
        error_set(error, ERROR_INVALID, "'%.*s' is no reward; leave a missing one blank",
                  TEXT_ARGS(cell));
        return table_locate_column(table, source->reward, error);
    }
    return true;
}

bool feedback_table_read(FeedbackTable *source, ExportedReward *row, Error *error) {
    *row = (ExportedReward){.reward = NAN, .arm = text_of(source->only_arm)};
    bool counts = false;
    return table_check_row(&source->table, error) &&
           read_status(source, &row->status, &counts, error) &&
           (!counts || read_reward(source, &row->reward, error)) &&
           (isnan(row->reward) ||
            (read_round(&source->table, source->round, &row->round, error) &&
             read_id(source, &source->task, &source->ids[0], &row->task, error) &&
             (source->only_arm != NULL ||
              read_id(source, &source->arm, &source->ids[1], &row->arm, error))));
}

bool feedback_table_describe(const FeedbackTable *source, const double *rewards, size_t count,
                             Reading *reading, Error *error) {
    const Table *const table = &source->table;
    if (source->reward == NO_COLUMN) {
        return table_describe(table, reading, error);
    }
    const ScoreColumn column = {table_name(table, source->reward), "reward", rewards, count,
                                .has_others = source->status == NO_COLUMN &&
                                              memchr(table->uses, USE_NONE, table->width)};
    return table_describe(table, reading, error) &&
           score_cells_warn(&source->cells, reading, error) &&
           column_checks_run(&column, reading, error);
}
