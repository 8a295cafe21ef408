#include "server/recommender/feedback/feedback_table.h"

#include "common/base/limits.h"
#include "common/estimate/summary/reward.h"
#include "common/table/answers/spelling.h"
#include "common/table/cells/csv_write.h"
#include "common/table/cells/table_columns.h"
#include "common/table/scores/odd_scores.h"

#include <math.h>
#include <xxhash.h>

/* How a column is found where no option names it. */
typedef struct {
    const char *name;
    const char *other; /* the results page's word */
    ColumnRole role;
    ColumnUse use;
} UsualColumn;

static const UsualColumn ROUND = {"round", "trial", HOLDS_OTHER, USE_ROUND};
static const UsualColumn TASK = {"task", NULL, HOLDS_TASKS, USE_TASK};
static const UsualColumn ARM = {"arm", "candidate", HOLDS_ARMS, USE_ARM};

static bool find_key(Table *table, const char *given, const UsualColumn *usual, bool other_words,
                     TableKey *key, Error *error) {
    if (given != NULL) {
        return given[0] == '\0' || columns_select(table, &given, 1, usual->use, key, error);
    }
    size_t *const column = key->columns;
    bool ok = columns_find(table, text_of(usual->name), column, error);
    if (ok && *column == NO_COLUMN && other_words && usual->other != NULL) {
        ok = columns_find(table, text_of(usual->other), column, error);
    }
    if (ok && *column == NO_COLUMN && other_words && usual->role != HOLDS_OTHER) {
        ok = columns_guess(table, usual->name, usual->role, column, error);
    }
    key->count = ok && *column != NO_COLUMN;
    table_use(table, *column, usual->use);
    return ok;
}

/* Answers are taken as they are where the options name them but no gold, and where a tool's file
 * lacks the gold that it may have. */
static bool find_named_answers(FeedbackTable *source, const FeedbackLayout *layout, Error *error) {
    Table *const table = &source->table;
    TableOptions *const options = &source->tool.options;
    const char *const named = options->answer_column;
    const char *const tools_gold = options->gold_column;
    size_t gold = NO_COLUMN;
    source->answer = NO_COLUMN;
    if (layout->gold_column != NULL || options->score_column != NULL ||
        options->score_map != NULL || (named == NULL && tools_gold == NULL)) {
        return true;
    }
    if (tools_gold != NULL &&
        !(tools_gold[0] == '\0' ? columns_guess(table, "gold", HOLDS_GOLD, &gold, error)
                                : columns_find(table, text_of(tools_gold), &gold, error))) {
        return false;
    }
    if (gold != NO_COLUMN) {
        return true;
    }
    options->answer_column = options->gold_column = NULL;
    return named != NULL ? columns_require(table, text_of(named), &source->answer, error)
                         : columns_guess(table, "answer", HOLDS_ANSWERS, &source->answer, error) &&
                               (source->answer != NO_COLUMN ||
                                columns_advise(
                                    table, "name the column of answers in {answer_column}", error));
}

/* Other people's words for a round or an arm count only in a file that does not call its scores
 * "reward": task,trial,reward has no rounds. */
static bool find_reward(FeedbackTable *source, bool *other_words, Error *error) {
    Table *const table = &source->table;
    TableOptions *const options = &source->tool.options;
    const bool is_named = options->score_column != NULL || options->gold_column != NULL;
    size_t own = NO_COLUMN;
    size_t hit = NO_COLUMN;
    source->reward = NO_COLUMN;
    if (source->answer != NO_COLUMN) {
        *other_words = true;
        return true;
    }
    if (!is_named && (!columns_find(table, text_of("reward"), &own, error) ||
                      !columns_find(table, text_of("HITId"), &hit, error))) {
        return false;
    }
    source->reward = hit == NO_COLUMN ? own : NO_COLUMN;
    if (source->reward == NO_COLUMN &&
        !score_cells_find(&source->cells, table, options, &source->reward, error)) {
        return false;
    }
    /* Beside a column of scores, a blank one is yet to be filled in, unless the file is ours. */
    if (!is_named && (source->reward == NO_COLUMN || source->status != NO_COLUMN) &&
        !columns_find(table, text_of("answer"), &source->answer, error)) {
        return false;
    }
    const bool is_found = source->reward != NO_COLUMN || source->answer != NO_COLUMN;
    *other_words = !is_named && own == NO_COLUMN && is_found;
    /* JSON Lines of nothing but failures have no other key. */
    return is_found || (table->format == TABLE_JSON && source->failed != NO_COLUMN) ||
           score_cells_refuse_none(&source->cells, table, false, error);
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
    const TableOptions *const options = &source->tool.options;
    const char *const arm_column = layout->arm != NULL ? "" : options->id_column.items[0];
    TableKey round = {0};
    source->arm.has_label = options->label != NULL;
    const bool names_answers = source->answer != NO_COLUMN;
    if (!columns_find(table, text_of("failed"), &source->failed, error) ||
        !find_status(table, &source->status, error) || !find_reward(source, &other_words, error) ||
        !find_key(table, observed && source->status == NO_COLUMN ? "" : layout->round_column,
                  &ROUND, other_words, &round, error) ||
        !find_key(table, options->task_column, &TASK, round.count == 0, &source->task, error) ||
        !columns_select(table, &options->label, source->arm.has_label, USE_ARM, &source->arm,
                        error) ||
        !find_key(table, arm_column, &ARM, other_words || observed, &source->arm, error)) {
        return false;
    }
    source->round = round.count > 0 ? round.columns[0] : NO_COLUMN;
    table_use(table, source->status, USE_STATUS);
    table_use(table, source->failed, USE_STATUS);
    table_use(table, source->reward, USE_VALUES);
    if (source->answer != NO_COLUMN && !table_is_free(table, source->answer)) {
        return table_options_refuse("{answer_column} must name a column of its own", error);
    }
    table_use(table, source->answer, USE_VALUES);
    if (!columns_find_group(table, layout->group_column, &source->group, error)) {
        return false;
    }
    /* A column that nothing has claimed may be the score, or the gold. */
    if (source->answer != NO_COLUMN && !names_answers && source->status == NO_COLUMN &&
        memchr(table->uses, USE_NONE, table->width) != NULL) {
        return score_cells_refuse_none(&source->cells, table, false, error);
    }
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

bool feedback_table_open(FeedbackTable *source, Text file, const FeedbackLayout *layout,
                         bool observed, FeedbackDoubts *doubts, AnswerSet *answers, Error *error) {
    *source = (FeedbackTable){
        .doubts = doubts, .answers = answers, .observed = observed, .only_arm = layout->arm};
    const char *const names[] = {layout->round_column == NULL ? ROUND.name : layout->round_column,
                                 ROUND.other, TASK.name, ARM.name, NULL};
    Table *const table = &source->table;
    const TableOptions *const options = &source->tool.options;
    TableOptions given;
    return feedback_layout_options(layout, &given, error) &&
           tool_options(&given, file, !observed, &source->tool, error) &&
           columns_open(table, file, options, names, error) &&
           find_named_answers(source, layout, error) &&
           score_cells_open(&source->cells, table, options, error) &&
           find_columns(source, layout, observed, error) &&
           row_watch_start(&doubts->watch, table, error);
}

void feedback_table_close(FeedbackTable *source) {
    table_close(&source->table);
    for (size_t index = 0; index < COUNT_OF(source->ids); index++) {
        buffer_free(&source->ids[index]);
    }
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
                  "a trial's number is whole, from 1, without a mark for thousands, not '%.*s'",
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
    if (key->count == 1 && table->format == TABLE_DELIMITED &&
        (source->status != NO_COLUMN ||
         table_cell(table, key->columns[0]).size <= LIMIT_ID_BYTES + 1)) {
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

static bool read_answer(FeedbackTable *source, double *reward, Error *error) {
    const Table *const table = &source->table;
    uint32_t label = NO_INDEX;
    const bool ok =
        spelling_read_cell(table_cell(table, source->answer), table->format == TABLE_DELIMITED,
                           source->status != NO_COLUMN, source->answers, &label, error);
    *reward = ok && label != NO_INDEX ? reward_of_answer(label) : NAN;
    return ok || table_locate_column(table, source->answer, error);
}

/* A blank or NA says that there is no score. In CSV, NaN and null come from a scorer that went
 * wrong, and are refused as they are in a JSON request. */
static bool read_reward(FeedbackTable *source, double *reward, Error *error) {
    Table *const table = &source->table;
    const Text cell = table_cell(table, source->reward);
    const Text failed = table_cell(table, source->failed);
    if (score_cells_failed(&source->cells, table) ||
        (cell.size == 0 && table_cell(table, source->answer).size == 0 &&
         (cells_agree(failed, text_of("true")) || cells_agree(failed, text_of("1"))))) {
        *reward = REWARD_FAILED;
        return true;
    }
    if (source->answer != NO_COLUMN && cell.size == 0) {
        return read_answer(source, reward, error);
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
        error_set(error, ERROR_INVALID, "'%.*s' is no score; leave a missing one blank",
                  TEXT_ARGS(cell));
        return table_locate_column(table, source->reward, error);
    }
    return true;
}

/* Scheduled trials share no task as a rule, so they are judged as one column. An export is ours. */
static bool watch_row(FeedbackTable *source, const ExportedReward *row, Error *error) {
    if (!reward_is_score(row->reward) || source->status != NO_COLUMN) {
        return true;
    }
    FeedbackDoubts *const doubts = source->doubts;
    const Text arm = row->arm.data == NULL ? text_of("") : row->arm;
    const Text task = row->task.data == NULL ? text_of("") : row->task;
    const uint64_t trial = XXH3_64bits_withSeed(
        arm.data, arm.size, XXH3_64bits_withSeed(task.data, task.size, row->round));
    return scores_add_named(&doubts->scores, arm,
                            source->observed ? task : table_name(&source->table, source->reward),
                            row->reward, error) &&
           row_watch_add(&doubts->watch, &source->table, &doubts->scores, trial, error);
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
              read_id(source, &source->arm, &source->ids[1], &row->arm, error)) &&
             read_id(source, &source->group, &source->ids[2], &row->group, error) &&
             watch_row(source, row, error)));
}

bool feedback_table_describe(const FeedbackTable *source, Reading *reading, Error *error) {
    return table_describe(&source->table, reading, error) &&
           score_cells_finish(&source->cells, &source->table, false, reading, error);
}

bool feedback_doubts_settle(FeedbackDoubts *doubts, const FeedbackLayout *layout, bool minimizes,
                            Reading *reading, Error *error) {
    ScoreTable *const scores = &doubts->scores;
    if (scores->history.score_count == 0) {
        return true;
    }
    TableOptions options;
    bool ok = feedback_layout_options(layout, &options, error);
    options.minimizes = minimizes;
    scores->is_table = scores->repeats_ids = true;
    scores->reading = *reading;
    ok = ok && row_watch_check(&doubts->watch, scores, &options, REPEATS_CONFLICT, error) &&
         odd_scores_check(scores, &options, error);
    *reading = scores->reading;
    scores->reading = (Reading){0};
    for (size_t index = 0; index < reading->warning_count; index++) {
        feedback_rename_options(&reading->warnings[index]);
    }
    if (ok) {
        feedback_doubts_free(doubts);
    }
    return ok || feedback_rename_options(error);
}

void feedback_doubts_free(FeedbackDoubts *doubts) {
    scores_free(&doubts->scores);
    row_watch_free(&doubts->watch);
    *doubts = (FeedbackDoubts){0};
}
