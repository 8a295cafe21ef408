#include "common/table/scores/score_cells.h"

#include "common/json/number.h"
#include "common/table/cells/encoding.h"
#include "common/table/cells/table_columns.h"

#include <math.h>
#include <stdio.h>

/* Advice in which each @ stands for the noun. */
static void advise(const ScoreCells *cells, const char *advice, Error *error) {
    char spelt[ERROR_DETAIL_BYTES / 2] = "";
    for (size_t size = 0; *advice != '\0'; advice++) {
        size += (size_t)snprintf(spelt + size, sizeof spelt - size, "%.*s",
                                 *advice == '@' ? (int)strlen(cells->noun) : 1,
                                 *advice == '@' ? cells->noun : advice);
    }
    error_advise(error, spelt);
}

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
    for (const char *at = map; at != NULL; at = *at == ',' ? at + 1 : NULL) {
        const Text item = {at, strcspn(at, ",")};
        if (!add_word(cells, item)) {
            error_set(error, ERROR_INVALID, "'%.*s' does not fit: ", TEXT_ARGS(item));
            advise(cells,
                   "the option {@_map} takes up to 64 different words, each with a number that has "
                   "a decimal point or none, as in C=1,P=0.5,I=0,skipped=NA",
                   error);
            return false;
        }
        at += item.size;
    }
    return true;
}

bool score_cells_open(ScoreCells *cells, Table *table, const TableOptions *options,
                      const char *noun, Error *error) {
    *cells = (ScoreCells){.noun = noun, .gold = NO_COLUMN};
    const bool is_graded = options->gold_column != NULL;
    if (is_graded ? options->score_map != NULL || options->score_column != NULL
                  : options->answer_column != NULL) {
        error_set(error, ERROR_INVALID, "%s", "");
        advise(cells,
               "{answer_column} is graded against {gold_column}, and these two take the place of "
               "{@_column} and {@_map}",
               error);
        return false;
    }
    if (is_graded && !columns_require(table, text_of(options->gold_column), &cells->gold, error)) {
        return false;
    }
    table_use(table, cells->gold, USE_GOLD);
    return read_map(cells, options->score_map, error);
}

/* NA and None can be right answers too, so they are missing only where they do not agree. */
static double grade(ScoreCells *cells, Text answer, Text gold) {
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
    if (cells->gold != NO_COLUMN) {
        *score = grade(cells, table_cell(table, column), table_cell(table, cells->gold));
        return true;
    }
    return (cells->word_count > 0 && find_word(cells, table_cell(table, column), score)) ||
           table_read_number(table, column, score, error);
}

void score_cells_advise(const ScoreCells *cells, const Table *table, size_t column, Error *error) {
    const Text cell = table_cell(table, column);
    if (error->kind != ERROR_INVALID || cell_kind(cell) != CELL_TEXT) {
        return;
    }
    const char *advice =
        "; if it is an answer, name the right answers in {gold_column}; if it is a word for a @, "
        "give a map such as C=1,I=0 in {@_map}";
    if (cells->word_count > 0) {
        advice = ", nor is it in {@_map}";
    } else if (table->format == TABLE_JSON && (cell.data[0] == '{' || cell.data[0] == '[')) {
        advice = "; give the path to the number inside it in {@_column}";
    } else if (cell_has_digit(cell)) {
        advice = "; a @'s cell must hold the number alone, or be a word that {@_map} lists";
    }
    advise(cells, advice, error);
}

bool score_cells_warn(const ScoreCells *cells, Reading *reading, Error *error) {
    Error warning;
    error_set(&warning, ERROR_INVALID,
              "%zu of the answers are blank, and count as missing rather than as wrong",
              cells->blank_answers);
    return cells->blank_answers == 0 || reading_warn(reading, &warning, error);
}

bool score_cells_refuse_pay(const ScoreCells *cells, const Table *table, size_t column,
                            Error *error) {
    static const char ANSWER[] = "Answer.";
    bool has_hit = false;
    Text answer = {0};
    for (size_t other = 0; other < table->width; other++) {
        const Text name = table_name(table, other);
        has_hit = has_hit || text_equal(name, text_of("HITId"));
        if (name.size >= sizeof ANSWER && memcmp(name.data, ANSWER, sizeof ANSWER - 1) == 0) {
            answer = name;
        }
    }
    if (!has_hit || answer.size == 0 || !text_equal(table_name(table, column), text_of("Reward"))) {
        return true;
    }
    error_set(error, ERROR_INVALID,
              "in a Mechanical Turk batch file 'Reward' is the pay for a task, and no %s; name the "
              "right column, such as '%.*s'",
              cells->noun, TEXT_ARGS(answer));
    advise(cells, ", in {@_column}, or grade it with {answer_column} and {gold_column}", error);
    return false;
}
