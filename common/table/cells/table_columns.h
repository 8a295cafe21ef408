/* Finds a table's columns by name. An exact name wins; otherwise letter case, spaces, hyphens and
 * underscores do not matter. A name that fits two columns is refused: Score#2 is the second. */
#ifndef BLINDPICK_CELLS_TABLE_COLUMNS_H
#define BLINDPICK_CELLS_TABLE_COLUMNS_H

#include "common/table/cells/column_names.h"
#include "common/table/cells/table.h"

/* table_open, and then the options `where` and `drop`. */
bool columns_open(Table *table, Text file, const TableOptions *options,
                  const char *const *usual_names, Error *error);

/* Gives NO_COLUMN where there is none. */
bool columns_find(const Table *table, Text name, size_t *column, Error *error);

/* Where there is none, the error lists the columns that there are. */
bool columns_require(const Table *table, Text name, size_t *column, Error *error);

/* Of the columns that are free: the one called `name`, or else the only one whose name has this
 * role, or else NO_COLUMN. */
bool columns_guess(const Table *table, const char *name, ColumnRole role, size_t *column,
                   Error *error);

/* The same for a key that has no column yet. One that is found gets the use. */
bool columns_guess_key(Table *table, const char *name, ColumnRole role, ColumnUse use,
                       TableKey *key, Error *error);

/* Gives a use to the columns named, as the items of a ColumnList do, and adds them to `key` unless
 * that is NULL. */
bool columns_select(Table *table, const char *const *names, size_t count, ColumnUse use,
                    TableKey *key, Error *error);

/* The tasks' groups: the column `given`, none if that is empty, and if it is NULL the column called
 * "group" unless that has another use. */
bool columns_find_group(Table *table, const char *given, TableKey *key, Error *error);

/* Reads COLUMN=VALUE or COLUMN!=VALUE. Unless it `must_exist`, the column may be NO_COLUMN. */
bool columns_read_filter(const Table *table, const char *item, bool must_exist, RowFilter *filter,
                         Error *error);

/* Refuses a table that gave no row. Returns false. */
bool columns_refuse_no_rows(const Table *table, Error *error);

/* Refuses a header, with advice as error_advise takes it, and lists its columns. Returns false. */
bool columns_advise(const Table *table, const char *advice, Error *error);

#endif
