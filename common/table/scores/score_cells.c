#include "common/table/scores/score_cells.h"

#include "common/json/number.h"
#include "common/table/cells/encoding.h"
#include "common/table/cells/table_columns.h"

#include <math.h>

static bool add_word(ScoreCells *cells, Text item) {
    const char *const equals = memrchr(item.data, '=', item.size);
    if (equals == NULL || cells->word_count == MOST_MAPPED_WORDS) {
        return false;
    }
    const Text word = encoding_trim((Text){item.data, (size_t)(equals - item.data)});
    const Text value =
        encoding_trim((Text){equals + 1, (size_t)(item.data + item.size - equals - 1)});
    for (size_t index = 0; index < cells->word_count; index++) {
        if (text_equal(cells->map[index].word, word)) {
            return false;
        }
    }
    double score = NAN;
    const bool ok = cell_kind(value) == CELL_MISSING ||
                    (number_parse(value, &score) && number_check(score, &(Error){0}));
    cells->map[cells->word_count].word = word;
    cells->map[cells->word_count++].score = score;
    return ok;
}

static bool read_map(ScoreCells *cells, const char *map, Error *error) {
    for (Text rest = text_of(map); rest.data != NULL;) {
        const Text item = encoding_take(&rest, ',');
        if (!add_word(cells, item)) {
            error_set(error, ERROR_INVALID, "'%.*s' does not fit: ", TEXT_ARGS(item));
            return FAIL_ADVISING(
                error, "the option {score_map} takes up to 64 different words, each with a number "
                       "that has a decimal point or none, as in C=1,P=0.5,I=0,skipped=NA");
        }
    }
    return true;
}

static bool find_gold(ScoreCells *cells, const Table *table, const char *name, Error *error) {
    if (name[0] != '\0') {
        return columns_require(table, text_of(name), &cells->gold, error);
    }
    return columns_guess(table, "gold", HOLDS_GOLD, &cells->gold, error) &&
           (cells->gold != NO_COLUMN ||
            columns_advise(table, "name the right answers in the option {gold_column}", error));
}

bool score_cells_open(ScoreCells *cells, Table *table, const TableOptions *options, Error *error) {
    *cells = (ScoreCells){.gold = NO_COLUMN, .failure.column = NO_COLUMN};
    const bool is_graded = options->gold_column != NULL;
    if (is_graded ? options->score_map != NULL || options->score_column != NULL
                  : options->answer_column != NULL) {
        return table_options_refuse(
            "{answer_column} is graded against {gold_column}, and these two "
            "take the place of {score_column} and {score_map}",
            error);
    }
    if ((is_graded && !find_gold(cells, table, options->gold_column, error)) ||
        (options->failure != NULL &&
         !columns_read_filter(table, options->failure, false, &cells->failure, error))) {
        return false;
    }
    table_use(table, cells->gold, USE_GOLD);
    return read_map(cells, options->score_map, error);
}

bool score_cells_find(const ScoreCells *cells, const Table *table, const TableOptions *options,
                      size_t *column, Error *error) {
    const bool is_graded = cells->gold != NO_COLUMN;
    const char *const named = is_graded ? options->answer_column : options->score_column;
    if (named != NULL) {
        return columns_require(table, text_of(named), column, error) &&
               (table_is_free(table, *column) ||
                FAIL(error, ERROR_INVALID,
                     "'%.100s' has two uses; the options must name different columns", named));
    }
    size_t hit = NO_COLUMN;
    const bool ok = columns_find(table, text_of("HITId"), &hit, error) &&
                    columns_guess(table, is_graded ? "answer" : "score",
                                  is_graded ? HOLDS_ANSWERS : HOLDS_SCORES, column, error);
    if (ok && hit != NO_COLUMN && *column != NO_COLUMN &&
        text_equal(table_name(table, *column), text_of("Reward"))) {
        *column = NO_COLUMN; /* Mechanical Turk's word for the pay */
    }
    return ok;
}

bool score_cells_refuse_none(const ScoreCells *cells, Table *table, bool may_be_dense,
                             Error *error) {
    bool has_answers = cells->gold != NO_COLUMN;
    bool has_gold = has_answers;
    bool has_numbers = false;
    if (!table_next(table, error)) {
        return false;
    }
    for (size_t column = 0; column < table->width; column++) {
        const ColumnRole role = column_name_role(table_name(table, column));
        has_answers = has_answers || role == HOLDS_ANSWERS;
        has_gold = has_gold || role == HOLDS_GOLD;
        has_numbers = has_numbers || (role == HOLDS_OTHER && table_is_free(table, column) &&
                                      cell_kind(table_cell(table, column)) == CELL_NUMBER);
    }
    const bool are_answers = has_answers && (has_gold || !has_numbers);
    columns_advise(
        table,
        are_answers
            ? "the table holds answers, which are no scores even where they are numbers: "
              "name them in the option {answer_column}, and the right answers in {gold_column}"
            : "there is no column 'reward' or 'score': name one in {score_column}; class numbers "
              "and other answers are no scores, and go in {answer_column} with {gold_column}",
        error);
    return FAIL_ADVISING(error, may_be_dense && !are_answers
                                    ? ". If each row is a task, set {arms_as_columns}"
                                    : "");
}

/* NA and None can be right answers too, so they are missing only where they do not agree. */
static double grade(ScoreCells *cells, Text answer, Text gold) {
    cells->golds[encoding_trim(gold).size > 0]++;
    if (encoding_trim(gold).size == 0) {
        return NAN;
    }
    if (cells_agree(answer, gold)) {
        return 1;
    }
    const bool is_blank = encoding_trim(answer).size == 0 || text_equal(answer, text_of("NA"));
    cells->blank_answers += is_blank;
    return is_blank || text_equal(gold, text_of("NA")) ? NAN : 0;
}

static bool find_word(const ScoreCells *cells, Text cell, double *score) {
    bool found = false;
    for (size_t index = 0; index < cells->word_count; index++) {
        const Text word = cells->map[index].word;
        if (text_equal(word, cell) || (!found && cells_agree(word, cell))) {
            *score = cells->map[index].score;
            found = true;
        }
    }
    return found;
}

bool score_cells_read(ScoreCells *cells, Table *table, size_t column, double *score, Error *error) {
    if (score_cells_failed(cells, table)) {
        cells->failures++;
        *score = NAN;
    } else if (cells->gold != NO_COLUMN) {
        *score = grade(cells, table_cell(table, column), table_cell(table, cells->gold));
    } else if (!(cells->word_count > 0 && find_word(cells, table_cell(table, column), score)) &&
               !table_read_number(table, column, score, error)) {
        return false;
    }
    if (!isnan(*score)) {
        cells->low = cells->count == 0 || *score < cells->low ? *score : cells->low;
        cells->high = cells->count++ == 0 || *score > cells->high ? *score : cells->high;
    }
    return true;
}

void score_cells_advise(const ScoreCells *cells, const Table *table, size_t column, Error *error) {
    const Text cell = table_cell(table, column);
    if (error->kind != ERROR_INVALID || strstr(error->detail, "is not a number") == NULL) {
        return;
    }
    error_advise(
        error,
        table->format == TABLE_JSON && (cell.data[0] == '{' || cell.data[0] == '[')
            ? "; give the path to the number inside it in {score_column}"
        : cells->word_count > 0 ? ", nor is it in {score_map}"
        : cell_has_digit(cell)
            ? "; a score's cell must hold the number alone, or be a word that {score_map} lists"
            : "; if it is an answer, name the right answers in {gold_column}; if it is a "
              "word for a score, give a map such as C=1,I=0 in {score_map}");
}

bool score_cells_finish(const ScoreCells *cells, const Table *table, bool whole, Reading *reading,
                        Error *error) {
    Error doubt;
    if (cells->golds[0] > 0 && cells->golds[1] == 0) {
        error_set(whole ? error : &doubt, ERROR_INVALID,
                  "the gold column '%.*s' is blank in every row, so no answer can be graded",
                  TEXT_ARGS(table_name(table, cells->gold)));
        return !whole && reading_warn(reading, &doubt, error);
    }
    if (cells->blank_answers > 0 || (whole && cells->failures > 0)) {
        error_set(&doubt, ERROR_INVALID, "%zu of the %s, and count as missing rather than as wrong",
                  cells->blank_answers + cells->failures,
                  cells->failures > 0 ? "trials failed" : "answers are blank");
        return reading_warn(reading, &doubt, error);
    }
    /* A batch of trials may well be all right or all wrong. */
    const bool is_verdict = cells->low == 0 || cells->low == 1;
    if (cells->count < 3 || cells->low != cells->high ||
        (!whole && (is_verdict || memchr(table->uses, USE_NONE, table->width) == NULL))) {
        return true;
    }
    if (cells->gold != NO_COLUMN) {
        error_set(&doubt, ERROR_INVALID, "every answer is %s", cells->low == 1 ? "right" : "wrong");
    } else {
        error_set(&doubt, ERROR_INVALID, "every score is %.6g", cells->low);
        error_advise(&doubt, is_verdict ? ""
                                        : ", as a fixed pay would be; the option "
                                          "{score_column} names another column");
    }
    return reading_warn(reading, &doubt, error);
}
