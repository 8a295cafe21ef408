/* How to read a table where its looks do not say. Start from {0}. All of it is borrowed. */
#ifndef BLINDPICK_CELLS_TABLE_OPTIONS_H
#define BLINDPICK_CELLS_TABLE_OPTIONS_H

#include "common/base/options.h"

/* Each item is a column's name, or several names with commas between them. */
typedef OptionList ColumnList;

/* NULL stands for "as the file shows". */
typedef struct {
    const char *separator; /* comma, tab, semicolon, pipe or space, or the character itself */
    const char *decimal;   /* point or comma, or the character itself */
} Dialect;

typedef struct {
    ColumnList id_column; /* the cells of several are joined with "/" */
    const char *task_column;
    const char *score_column;
    ColumnList drop;
    bool arms_as_columns; /* then it is the rows that are tasks or features */
    Dialect dialect;
    OptionList where;      /* each is COLUMN=VALUE or COLUMN!=VALUE */
    const char *score_map; /* WORD=SCORE,WORD=SCORE */
    const char *answer_column;
    const char *gold_column;
    OptionList arm;  /* the one arm of each file, in their order */
    ColumnList keep; /* what holds scores, whatever it looks like; "*" for everything */
    const char *tool;
    /* The rest are no options of the user's. */
    bool minimizes;      /* the lowest score leads */
    const char *label;   /* a column that stands for the first of id_column, where it is filled */
    const char *failure; /* which rows are failed trials, said as in `where` */
    bool is_event;       /* the file may be about something else, and lack what is named */
} TableOptions;

/* Each takes the options of those before it, and some more. */
typedef enum {
    TABLE_OF_FEATURES,
    TABLE_OF_ONE_NUMBER, /* an arm, such as a leaderboard */
    TABLE_OF_SCORES
} TablePurpose;

enum {
    TABLE_OPTION_COUNT = 14
};

/* Declares the options for a purpose, with their targets in `options`, and gives their number. A
 * form's field has the same name, with underscores for the hyphens. */
size_t table_options_declare(TableOptions *options, TablePurpose purpose,
                             Option declared[TABLE_OPTION_COUNT]);

/* Sets the option that has a member's name, such as "id_column" or "separator". The lists grow with
 * each call; any other option is refused the second time. */
bool table_options_set(TableOptions *options, const char *name, const char *value, Error *error);

/* Whether any option is set, for files that are no table and so take none. */
bool table_options_given(const TableOptions *options);

/* Refuses an option that is not for this purpose. */
bool table_options_check(const TableOptions *options, TablePurpose purpose, Error *error);

/* Fails with advice as error_advise takes it. */
static inline bool table_options_refuse(const char *advice, Error *error) {
    error_set(error, ERROR_INVALID, "%s", "");
    return FAIL_ADVISING(error, advice);
}

/* The characters that a dialect names, or 0 for each that it leaves open. */
bool dialect_read(const Dialect *dialect, char *separator, char *decimal, Error *error);

#endif
