/* JSON as a table: JSON Lines, an array of objects, or one object. A column's name is the path to a
 * field, such as scores.match.value or result.0.rating. A path that passes through an array without
 * a position makes a row of each item, and the fields outside that array stand in all of them.
 * A * does the same for the members of an object: beside scores.*.value, scores.key has their keys.
 * One object of objects has a row for each, and a column "key"; the next level's is "task_key". */
#ifndef BLINDPICK_CELLS_JSON_ROWS_H
#define BLINDPICK_CELLS_JSON_ROWS_H

#include "common/base/ids.h"
#include "common/json/json_scan.h"
#include "common/table/cells/cells.h"

enum {
    JSON_ROWS_MOST_LISTS = 6 /* one inside another */
};

typedef struct {
    Text value;   /* in the current row */
    size_t level; /* the number of lists around it */
    size_t cell;  /* its place in the current row; SIZE_MAX for none */
    bool exists;  /* in any row */
} JsonColumn;

/* An array or an object whose items are rows. */
typedef struct {
    JsonCursor cursor;
    uint32_t branch; /* NO_INDEX for records by key */
    bool is_object;
} JsonList;

typedef struct {
    bool has_keys;      /* a named path goes on from here with a key */
    bool has_positions; /* or with a number */
    bool has_any;       /* or with a * */
    bool is_hollow;     /* it was found to be null or empty */
} JsonBranch;

/* All of it is private. */
typedef struct {
    Text text;
    bool only_named;
    bool is_event;
    bool is_one_object;
    IdTable named;
    IdTable branch_paths; /* what the named paths pass through */
    JsonBranch *branches;
    size_t branch_capacity;
    IdTable column_paths;
    JsonColumn *columns;
    size_t column_capacity;
    uint32_t *filled; /* the columns of the current row, outermost first */
    size_t filled_count;
    size_t unnamed[JSON_ROWS_MOST_LISTS + 1]; /* nested columns, by level */

    bool is_surveying;
    JsonCursor records;
    bool is_in_array;
    JsonList lists[JSON_ROWS_MOST_LISTS];
    size_t list_count;
    size_t counted; /* how far lines have been counted */
    size_t line;
    size_t cell_budget;
    Buffer path;
    Buffer cell;
} JsonRows;

/* Whether a text starts as an object or as an array of them. */
bool json_rows_match(Text text);

/* Whether a second object follows the first, or starts a line after a broken one. */
bool json_rows_are_lines(Text text);

/* Writes a path as columns are named: a[0].b is a.0.b, and a[].b and a[*].b are a.b. */
void json_rows_spell(Buffer *out, Text path);

/* Borrows `text`, and finds the columns. With `only_named` they are the paths that are `named`, and
 * some of the fields near them. In an event, a second list is passed over. Close it also after a
 * failure. */
bool json_rows_open(JsonRows *rows, Text text, const IdTable *named, bool only_named, bool is_event,
                    Cells *header, Error *error);
void json_rows_close(JsonRows *rows);

/* The row has a cell for each of `filled`. Null and NaN give an empty one, and an array of one
 * value gives that value. A line that is not JSON spoils only its own row. */
bool json_rows_next(JsonRows *rows, Cells *row, Error *error);

/* False for a named path that no row has, nor has left empty. */
static inline bool json_rows_has(const JsonRows *rows, size_t column) {
    return rows->columns[column].exists;
}

#endif
