/* A table whose rows have ids and whose other columns hold numbers, read as TableOptions say. */
#ifndef BLINDPICK_SCORES_GRID_H
#define BLINDPICK_SCORES_GRID_H

#include "common/base/arena.h"
#include "common/base/ids.h"
#include "common/table/scores/score_cells.h"

typedef struct {
    Table table;
    const TableOptions *options;
    TablePurpose purpose;
    TableKey key;
    bool key_is_guessed;   /* from its place alone */
    const IdTable *wanted; /* unless NULL, the rows of other ids are left out unread */
    bool has_twice;        /* the reading failed, after the last row, for an id that came twice */
    bool holds_amounts;    /* such as prices, rather than scores or features */
    ScoreCells cells;
    size_t short_rows; /* that lack cells which are read */
    size_t first_short_line;
    Arena arena; /* freed with the grid */
    /* set by grid_choose_values */
    size_t *columns;
    size_t width;
    uint32_t *places; /* of each of the table's columns among those, or NO_INDEX */
} Grid;

/* Finds the columns that the options name. Close the grid also after a failure. */
bool grid_open(Grid *grid, Text file, const TableOptions *options, TablePurpose purpose,
               Error *error);

/* After a reading that went `ok`, describes it. After any other, it may improve on the error.
 * Returns whether all is well. */
bool grid_close(Grid *grid, bool ok, Reading *reading, Error *error);

/* Whether the row stops before this column, which is then noted for a warning. */
bool grid_row_lacks(Grid *grid, size_t column);

/* Where no key was named: the first column, unless only another is named like ids. */
bool grid_choose_key(Grid *grid, Error *error);

/* Reads the row's id. Numbers under a name such as "models" are counts, unless it was named. */
bool grid_read_id(Grid *grid, Text *id, Error *error);

/* Takes the column `only`, or with NO_COLUMN every one that is left. */
bool grid_choose_values(Grid *grid, size_t only, Error *error);

/* Adds the names of those columns to an empty table. Each must be an id, and differ from the rest.
 */
bool grid_read_names(const Grid *grid, IdTable *names, Error *error);

typedef struct {
    uint32_t place; /* below the grid's width */
    double value;
} GridValue;

/* Reads every row, adding its id, which must be new, to `ids`. `visit` gets the values that are not
 * missing. It fails where there is no row. */
typedef bool (*GridVisitor)(void *context, const Grid *grid, Text id, uint32_t row,
                            const GridValue *values, size_t count, Error *error);
bool grid_read_rows(Grid *grid, IdTable *ids, GridVisitor visit, void *context, Error *error);

/* Whether a value is, but for rounding, the sum or the mean of `count` others. */
bool grid_is_summary(double value, double sum, double count);

#endif
