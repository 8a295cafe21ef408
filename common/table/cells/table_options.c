#include "common/table/cells/table_options.h"

#include "common/base/memory.h"

#include <stdio.h>
#include <strings.h>

typedef struct {
    const char *name;
    char mark;
} NamedMark;

static const NamedMark SEPARATORS[] = {{"comma", ','},     {"tab", '\t'}, {"\\t", '\t'},
                                       {"semicolon", ';'}, {"pipe", '|'}, {"space", ' '}};
static const NamedMark DECIMALS[] = {{"point", '.'}, {"comma", ','}};

static bool find_mark(const char *given, const NamedMark *marks, size_t count, char *mark) {
    *mark = 0;
    for (size_t index = 0; given != NULL && index < count; index++) {
        if (strcasecmp(given, marks[index].name) == 0 ||
            (given[0] == marks[index].mark && given[1] == '\0')) {
            *mark = marks[index].mark;
        }
    }
    return given == NULL || *mark != 0;
}

bool dialect_read(const Dialect *dialect, char *separator, char *decimal, Error *error) {
    if (!find_mark(dialect->separator, SEPARATORS, COUNT_OF(SEPARATORS), separator)) {
        return FAIL(error, ERROR_INVALID,
                    "the separator must be comma, tab, semicolon, pipe or space, not '%.40s'",
                    dialect->separator);
    }
    if (!find_mark(dialect->decimal, DECIMALS, COUNT_OF(DECIMALS), decimal)) {
        table_options_refuse("the option {decimal} must be point or comma", error);
        error_append(error, ", not '%.40s'", dialect->decimal);
        return false;
    }
    return true;
}

static const size_t OPTION_COUNTS[] = {
    [TABLE_OF_FEATURES] = 6, [TABLE_OF_ONE_NUMBER] = 9, [TABLE_OF_SCORES] = TABLE_OPTION_COUNT};

size_t table_options_declare(TableOptions *options, TablePurpose purpose,
                             Option declared[TABLE_OPTION_COUNT]) {
    const Option all[TABLE_OPTION_COUNT] = {
        {"id-column", "NAME", "the column of ids; several are joined with /",
         .list = &options->id_column},
        {"drop", "NAME", "a column to leave out", .list = &options->drop},
        {"where", "COLUMN=VALUE", "keep only the rows that have this value; != leaves them out",
         .list = &options->where},
        {"arms-as-columns", NULL, "each column is an arm, rather than each row",
         .flag = &options->arms_as_columns},
        {"separator", "NAME", "comma, tab, semicolon, pipe or space (default: as the file shows)",
         .string = &options->dialect.separator},
        {"decimal", "NAME", "point or comma (default: as the file shows)",
         .string = &options->dialect.decimal},

        {"score-column", "NAME", "the column of scores, where a row has one score",
         .string = &options->score_column},
        {"score-map", "WORD=SCORE,...", "the scores that words stand for, such as C=1,I=0",
         .string = &options->score_map},
        {"keep", "NAME", "a column that holds scores, though it is unlike the others; * for all",
         .list = &options->keep},

        {"task-column", "NAME", "the column of tasks, where a row has one score",
         .string = &options->task_column},
        {"gold-column", "NAME", "the column of right answers, against which answers score 1 or 0",
         .string = &options->gold_column},
        {"answer-column", "NAME", "the column of answers, where a row has one",
         .string = &options->answer_column},
        {"arm", "ARM", "the one arm whose scores the file holds; one for each file, in their order",
         .list = &options->arm},
        {"tool", "NAME", "what wrote the file: lm-eval, inspect, promptfoo, label-studio or mturk",
         .string = &options->tool},
    };
    memcpy(declared, all, sizeof all);
    return OPTION_COUNTS[purpose];
}

typedef struct {
    char text[ERROR_OPTION_NAME_BYTES];
} FieldName;

static FieldName field_name(const Option *option) {
    FieldName name = {0};
    for (size_t at = 0; option->name[at] != '\0'; at++) {
        name.text[at] = (char)(option->name[at] == '-' ? '_' : option->name[at]);
    }
    return name;
}

static bool is_given(const Option *option) {
    return option->list != NULL   ? option->list->count > 0
           : option->flag != NULL ? *option->flag
                                  : *option->string != NULL;
}

static bool set_value(const Option *option, const char *value, Error *error) {
    if (option->list != NULL) {
        if (option->list->count == OPTION_MOST_REPEATS) {
            return FAIL(error, ERROR_OVER_LIMIT, "it may be given %d times", OPTION_MOST_REPEATS);
        }
        option->list->items[option->list->count++] = value;
        return true;
    }
    if (option->flag != NULL) {
        *option->flag = strcasecmp(value, "true") == 0 || strcmp(value, "1") == 0;
        return *option->flag || strcasecmp(value, "false") == 0 || strcmp(value, "0") == 0 ||
               FAIL(error, ERROR_INVALID, "expected true or false, not \"%.40s\"", value);
    }
    const bool is_first = !is_given(option);
    *option->string = value;
    return is_first || FAIL(error, ERROR_INVALID, "it was given more than once");
}

bool table_options_set(TableOptions *options, const char *name, const char *value, Error *error) {
    Option declared[TABLE_OPTION_COUNT];
    const size_t count = table_options_declare(options, TABLE_OF_SCORES, declared);
    for (size_t index = 0; index < count; index++) {
        if (strcmp(name, field_name(&declared[index]).text) == 0) {
            return set_value(&declared[index], value, error);
        }
    }
    error_set(error, ERROR_UNKNOWN_FIELD, "unknown field; a file's options are");
    for (size_t index = 0; index < count; index++) {
        error_append(error, "%s %s", index > 0 ? "," : "", field_name(&declared[index]).text);
    }
    return false;
}

/* The name of the first option that is given, of those from `start` on; or "". */
static FieldName first_given(const TableOptions *options, size_t start) {
    TableOptions copy = *options;
    Option declared[TABLE_OPTION_COUNT];
    table_options_declare(&copy, TABLE_OF_SCORES, declared);
    for (size_t index = start; index < TABLE_OPTION_COUNT; index++) {
        if (is_given(&declared[index])) {
            return field_name(&declared[index]);
        }
    }
    return (FieldName){0};
}

bool table_options_given(const TableOptions *options) {
    return first_given(options, 0).text[0] != '\0';
}

bool table_options_check(const TableOptions *options, TablePurpose purpose, Error *error) {
    const FieldName name = first_given(options, OPTION_COUNTS[purpose]);
    char advice[128];
    snprintf(advice, sizeof advice, "the option {%s} does not apply to this file", name.text);
    return name.text[0] == '\0' || table_options_refuse(advice, error);
}
