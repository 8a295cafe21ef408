/* A table as people save it: the one reader under kernels, scores, groups and feedback. It settles
 * the format, encoding, separator, title and header, and then gives a row at a time. */
#ifndef BLINDPICK_CELLS_TABLE_H
#define BLINDPICK_CELLS_TABLE_H

#include "common/table/cells/cell.h"
#include "common/table/cells/csv_rows.h"
#include "common/table/cells/json_rows.h"
#include "common/table/cells/markdown_rows.h"
#include "common/table/cells/reading.h"
#include "common/table/cells/table_layout.h"
#include "common/table/cells/table_options.h"

#define NO_COLUMN SIZE_MAX

typedef enum {
    TABLE_DELIMITED,
    TABLE_MARKDOWN,
    TABLE_JSON
} TableFormat;

typedef enum {
    USE_NONE,
    USE_WHERE, /* the column may still be given another use */
    USE_DROPPED,
    USE_ARM,
    USE_TASK,
    USE_FEATURE, /* of a kernel with arms as columns: the features' names */
    USE_ROUND,
    USE_GROUP,
    USE_STATUS,
    USE_GOLD,
    USE_VALUES,
    USE_COUNT
} ColumnUse;

typedef struct {
    size_t column;
    Text value;
    bool is_negated;
} RowFilter;

typedef struct {
    TableFormat format;
    TableLayout layout; /* of delimited text */
    size_t width;       /* through the last column that has a name */
    Cells header;
    Cells row;
    uint8_t *uses;      /* a ColumnUse for each column */
    size_t least_cells; /* a shorter row is refused, and a longer one's absent cells are empty */
    RowFilter *filters; /* a row fits all negated ones, and one of the rest for each column */
    size_t filter_count;
    size_t rows; /* given so far */
    size_t rows_left_out;
    size_t names_sought; /* by the options, in the header */
    NumberStyle numbers;
    /* private */
    CsvRows delimited;
    MarkdownRows markdown;
    JsonRows json;
    bool is_event;
    Buffer key;
} Table;

/* The columns whose cells, joined with "/", make an id. */
typedef struct {
    size_t columns[8];
    size_t count;
    bool has_label; /* the first, where it is filled, stands for the second */
} TableKey;

/* Borrows `file`. `usual_names` is NULL, or ends with NULL and says that nothing is read but these
 * columns and those that the options name. Close the table also after a failure. */
bool table_open(Table *table, Text file, const TableOptions *options,
                const char *const *usual_names, Error *error);
void table_close(Table *table);

/* Skips empty rows, repeats of the header, and rows that the filters leave out. At the end it fails
 * if an earlier number has turned out to be ambiguous, so nothing read is final until then. */
bool table_next(Table *table, Error *error);

/* Calls `read` for each row that is left, after table_check_row. An error gains its line. */
bool table_read_rows(Table *table, bool (*read)(void *context, Error *error), void *context,
                     Error *error);

static inline bool table_ended(const Table *table) {
    return table->row.line == 0;
}

static inline Text table_name(const Table *table, size_t column) {
    return cells_get(&table->header, column);
}

/* Empty for NO_COLUMN. */
static inline Text table_cell(const Table *table, size_t column) {
    const bool is_sparse = table->format == TABLE_JSON && column < table->width;
    return cells_get(&table->row, is_sparse ? table->json.columns[column].cell : column);
}

/* The column of one of the row's cells. A row of JSON has cells only for its own fields. */
static inline size_t table_column_of(const Table *table, size_t cell) {
    return table->format == TABLE_JSON ? table->json.filled[cell] : cell;
}

static inline bool table_fits(const Table *table, const RowFilter *filter) {
    return cells_agree(table_cell(table, filter->column), filter->value) != filter->is_negated;
}

static inline bool table_is_free(const Table *table, size_t column) {
    return table->uses[column] <= USE_WHERE;
}

/* Notes the use of a column, unless that is NO_COLUMN. */
void table_use(Table *table, size_t column, ColumnUse use);

/* Errors of the next three name the column but not the line. The first
 * refuses a row that could not be split, or that has too many cells or too few. */
bool table_check_row(const Table *table, Error *error);
bool table_read_number(Table *table, size_t column, double *number, Error *error); /* or NaN */
/* Absent where the cells are empty. Valid until the next call or row. A task's id or a joined one
 * that is too long, such as a whole prompt, is cut and ends in a hash. */
bool table_read_key(Table *table, const TableKey *key, Text *id, Error *error);

/* The same as table_read_key, where an id is required. */
bool table_read_id(Table *table, const TableKey *key, Text *id, Error *error);

/* Puts the column before the detail, and returns false. */
bool table_locate_column(const Table *table, size_t column, Error *error);

/* After the last row: adds the rows, and fills in the format and the columns. */
bool table_describe(const Table *table, Reading *reading, Error *error);

#endif
