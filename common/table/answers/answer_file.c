#include "common/table/answers/answer_file.h"

#include "common/base/array.h"
#include "common/base/limits.h"
#include "common/table/answers/spelling.h"
#include "common/table/cells/csv_write.h"
#include "common/table/cells/encoding.h"
#include "common/table/cells/table_columns.h"
#include "common/table/cells/tools.h"

#include <stdlib.h>

typedef struct {
    AnswerFile *file;
    Table table;
    ToolOptions tool;
    const char *only_arm;
    TableKey arm;
    TableKey task;
    TableKey group;
    size_t answer;  /* NO_COLUMN in a file of gold */
    size_t gold;    /* or NO_COLUMN */
    size_t checked; /* in a file of labels, whose other rows are only guesses; or NO_COLUMN */
    Buffer id;
} AnswerTable;

/* An empty name, as a tool gives it, leaves the choice to the role. */
static bool find_column(Table *table, const char *given, const char *usual, ColumnRole role,
                        size_t *column, Error *error) {
    return given != NULL && given[0] != '\0' ? columns_require(table, text_of(given), column, error)
                                             : columns_guess(table, usual, role, column, error);
}

static bool find_task(AnswerTable *source, Error *error) {
    Table *const table = &source->table;
    const char *const *const given = &source->tool.options.task_column;
    TableKey *const task = &source->task;
    if (*given != NULL) {
        return columns_select(table, given, 1, USE_TASK, task, error);
    }
    return columns_guess_key(table, "task", HOLDS_TASKS, USE_TASK, task, error) &&
           columns_guess_key(table, "doc_id", HOLDS_IDS, USE_TASK, task, error) &&
           (task->count > 0 ||
            columns_advise(table, "there is no column 'task': name one in {task_column}", error));
}

static bool find_arm(AnswerTable *source, Error *error) {
    Table *const table = &source->table;
    const ColumnList *const given = &source->tool.options.id_column;
    if (source->only_arm != NULL) {
        return id_check(text_of(source->only_arm), error);
    }
    return columns_select(table, given->items, given->count, USE_ARM, &source->arm, error) &&
           columns_guess_key(table, "arm", HOLDS_ARMS, USE_ARM, &source->arm, error) &&
           (source->arm.count > 0 ||
            columns_advise(table, "there is no column 'arm' or 'worker': name one in {id_column}",
                           error));
}

static bool find_answer_columns(AnswerTable *source, const TableOptions *given, Error *error) {
    Table *const table = &source->table;
    const TableOptions *const options = &source->tool.options;
    const bool is_tools_gold = given->gold_column == NULL && options->gold_column != NULL &&
                               options->gold_column[0] != '\0';
    if (!find_arm(source, error) || !find_task(source, error) ||
        !(is_tools_gold ? columns_find(table, text_of(options->gold_column), &source->gold, error)
                        : find_column(table, options->gold_column, "gold", HOLDS_GOLD,
                                      &source->gold, error))) {
        return false;
    }
    table_use(table, source->gold, USE_GOLD);
    return columns_find_group(table, source->file->group_column, &source->group, error) &&
           find_column(table, options->answer_column, "answer", HOLDS_ANSWERS, &source->answer,
                       error) &&
           ((source->answer != NO_COLUMN && table_is_free(table, source->answer)) ||
            columns_advise(table, "name the column of answers in {answer_column}", error));
}

static bool find_gold_columns(AnswerTable *source, const TableOptions *given, Error *error) {
    Table *const table = &source->table;
    const char *const named =
        given->gold_column != NULL ? given->gold_column : given->answer_column;
    if (!find_task(source, error) ||
        !columns_find(table, text_of("checked"), &source->checked, error) ||
        !find_column(table, named != NULL ? named : source->tool.options.gold_column, "gold",
                     HOLDS_GOLD, &source->gold, error)) {
        return false;
    }
    /* The answers in a tool's file are its workers'. */
    if (source->gold == NO_COLUMN && given->tool == NULL &&
        !columns_guess(table, "answer", HOLDS_ANSWERS, &source->gold, error)) {
        return false;
    }
    return (source->gold != NO_COLUMN && table_is_free(table, source->gold)) ||
           columns_advise(table, "name the column of right answers in {gold_column}", error);
}

static bool read_id(AnswerTable *source, const TableKey *key, Text *id, Error *error) {
    if (!table_read_id(&source->table, key, id, error)) {
        return false;
    }
    if (source->table.format == TABLE_DELIMITED && id->data[0] == '\'') {
        buffer_truncate(&source->id, 0);
        csv_unguard(&source->id, *id, false);
        *id = buffer_text(&source->id);
    }
    return buffer_ok(&source->id, error);
}

static bool read_label(AnswerTable *source, size_t column, uint32_t *label, Error *error) {
    const Table *const table = &source->table;
    return spelling_read_cell(table_cell(table, column), table->format == TABLE_DELIMITED, false,
                              &source->file->labels, label, error) ||
           table_locate_column(table, column, error);
}

bool answer_file_set_gold(AnswerFile *file, Text task, uint32_t label, Error *error) {
    const uint32_t known = gold_label(&file->gold, task);
    if (known != NO_INDEX) {
        file->repeats++;
        return known == label ||
               FAIL(error, ERROR_REWARD_CONFLICT,
                    "an earlier row gives task '%.*s' another right answer", TEXT_ARGS(task));
    }
    return (file->gold.tasks.count < LIMIT_GOLD ||
            FAIL(error, ERROR_OVER_LIMIT, "at most %zu tasks have gold", LIMIT_GOLD)) &&
           gold_set(&file->gold, task, label, error);
}

static bool read_group(AnswerTable *source, uint32_t *group, Error *error) {
    const TableKey *const key = &source->group;
    Text name;
    *group = NO_INDEX;
    return key->count == 0 ||
           encoding_trim(table_cell(&source->table, key->columns[0])).size == 0 ||
           (read_id(source, key, &name, error) &&
            ids_intern(&source->file->groups, name, group, error));
}

static bool add_answer(AnswerTable *source, Text task, uint32_t label, Error *error) {
    AnswerFile *const file = source->file;
    GivenAnswer answer = {.label = label};
    Text arm = text_of(source->only_arm);
    if (file->count == LIMIT_HISTORY_SCORES) {
        return FAIL(error, ERROR_OVER_LIMIT, "a file has at most %zu answers",
                    LIMIT_HISTORY_SCORES);
    }
    if (!ids_intern(&file->tasks, task, &answer.task, error) ||
        (arm.data == NULL && !read_id(source, &source->arm, &arm, error)) ||
        !ids_intern(&file->arms, arm, &answer.arm, error) ||
        !read_group(source, &answer.group, error) ||
        !ARRAY_RESERVE(file->answers, file->capacity, file->count + 1, error)) {
        return false;
    }
    file->answers[file->count++] = answer;
    return true;
}

static bool read_row(void *context, Error *error) {
    AnswerTable *const source = context;
    uint32_t said = NO_INDEX;
    uint32_t right = NO_INDEX;
    Text task;
    if (cells_agree(table_cell(&source->table, source->checked), text_of("false"))) {
        source->file->skipped++;
        return true;
    }
    if (!read_label(source, source->answer, &said, error) ||
        !read_label(source, source->gold, &right, error)) {
        return false;
    }
    source->file->skipped += (source->answer == NO_COLUMN ? right : said) == NO_INDEX;
    return (said == NO_INDEX && right == NO_INDEX) ||
           (read_id(source, &source->task, &task, error) &&
            (right == NO_INDEX || answer_file_set_gold(source->file, task, right, error)) &&
            (said == NO_INDEX || add_answer(source, task, said, error)));
}

typedef bool (*ColumnFinder)(AnswerTable *source, const TableOptions *given, Error *error);

static bool read_file(AnswerTable *source, Text content, const TableOptions *given,
                      ColumnFinder find_columns, Error *error) {
    Table *const table = &source->table;
    const TableOptions *const options = &source->tool.options;
    source->answer = source->gold = source->checked = NO_COLUMN;
    if (!tool_options(given, content, true, &source->tool, error)) {
        return false;
    }
    const bool ok = columns_open(table, content, options, NULL, error) &&
                    find_columns(source, given, error) &&
                    table_read_rows(table, read_row, source, error);
    source->file->skipped += table->rows_left_out;
    table_close(table);
    buffer_free(&source->id);
    return ok;
}

bool answer_file_add(AnswerFile *file, Text content, const TableOptions *options, const char *arm,
                     Error *error) {
    if (options->score_column != NULL || options->score_map != NULL || options->arms_as_columns) {
        return table_options_refuse("{score_column}, {score_map} and {arms_as_columns} are not for "
                                    "answers, of which each row has one",
                                    error);
    }
    return read_file(&(AnswerTable){.file = file, .only_arm = arm}, content, options,
                     find_answer_columns, error);
}

bool answer_file_add_gold(AnswerFile *file, Text content, const TableOptions *options,
                          Error *error) {
    return read_file(&(AnswerTable){.file = file}, content, options, find_gold_columns, error);
}

bool answer_file_grade(const AnswerFile *file, ScoreTable *table, Error *error) {
    *table = (ScoreTable){.is_table = true, .repeats_ids = true, .reading.format = "csv"};
    size_t ungraded = 0;
    bool ok = true;
    for (size_t index = 0; ok && index < file->count; index++) {
        const GivenAnswer *const answer = &file->answers[index];
        const Text task = ids_get(&file->tasks, answer->task);
        const uint32_t right = gold_label(&file->gold, task);
        uint32_t arm = 0;
        ungraded += right == NO_INDEX;
        ok = ids_intern(&table->arms, ids_get(&file->arms, answer->arm), &arm, error) &&
             (right == NO_INDEX || scores_add_named(table, ids_get(&file->arms, answer->arm), task,
                                                    answer->label == right, error));
    }
    if (ok && ungraded == file->count) {
        return FAIL(error, ERROR_INVALID, "none of the %zu answers is to a task of the gold file",
                    file->count);
    }
    Error doubt;
    error_set(&doubt, ERROR_INVALID, "%zu of the %zu answers have no gold, and are left out",
              ungraded, file->count);
    return ok && (ungraded == 0 || reading_warn(&table->reading, &doubt, error)) &&
           scores_finish(table, error);
}

void answer_file_free(AnswerFile *file) {
    ids_free(&file->groups);
    ids_free(&file->arms);
    ids_free(&file->tasks);
    answer_set_free(&file->labels);
    free(file->answers);
    gold_free(&file->gold);
    *file = (AnswerFile){0};
}
