/* JSON as a table: JSON Lines, an array of objects, or one object. A column's name is the path to a
 * field, such as scores.match.value or result.0.rating. A path that passes through an array without
 * a position makes a row of each item, and the fields outside that array stand in all of them. */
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
    bool exists;  /* in any row */
} JsonColumn;

/* An array whose items are rows. */
typedef struct {
    JsonCursor cursor;
    uint32_t branch;
} JsonList;

typedef struct {
    bool has_keys;      /* a named path goes on from here with a key */
    bool has_positions; /* or with a number */
    bool is_hollow;     /* it was found to be null or empty */
} JsonBranch;

/* All of it is private. */
typedef struct {
    Text text;
    bool only_named;
    IdTable named;
    IdTable branch_paths; /* what the named paths pass through */
    JsonBranch *branches;
    size_t branch_capacity;
    IdTable column_paths;
    JsonColumn *columns;
    size_t column_capacity;

    bool is_surveying;
    JsonCursor records;
    bool is_in_array;
    JsonList lists[JSON_ROWS_MOST_LISTS];
    size_t list_count;
    const char *counted; /* how far lines have been counted */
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

/* Borrows `text`, and finds the columns: the paths that are `named`, the fields at the top and,
 * unless `only_named`, those of nested objects. Close it also after a failure. */
bool json_rows_open(JsonRows *rows, Text text, const IdTable *named, bool only_named, Cells *header,
                    Error *error);
void json_rows_close(JsonRows *rows);

/* Null, NaN and an absent field give an empty cell, and an array of one value gives that value. A
 * line that is not JSON spoils only its own row. */
bool json_rows_next(JsonRows *rows, Cells *row, Error *error);

/* False for a named path that no row has, nor has left empty. */
static inline bool json_rows_has(const JsonRows *rows, size_t column) {
    return rows->columns[column].exists;
}

#endif
