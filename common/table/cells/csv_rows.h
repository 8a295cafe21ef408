/* The rows of delimited text, one at a time, from libcsv. table.h builds on it. */
#ifndef BLINDPICK_CELLS_CSV_ROWS_H
#define BLINDPICK_CELLS_CSV_ROWS_H

#include "common/table/cells/cells.h"

#include <csv.h>

typedef struct {
    Text rest;
    /* private */
    char separator;
    size_t next_line;
    struct csv_parser parser;
    Cells *row;
    bool row_ended;
    bool failed;
    Error *error;
} CsvRows;

/* `text` is borrowed, and is UTF-8 without a byte order mark. With a space for the
 * separator, any run of spaces and tabs is one. */
void csv_rows_open(CsvRows *rows, Text text, char separator);
void csv_rows_close(CsvRows *rows);

/* Reads the next row that has anything in it. Spaces around a cell are gone, unless they were
 * inside quotes. A stray quote spoils only the line on which its row starts. */
bool csv_rows_next(CsvRows *rows, Cells *row, Error *error);

#endif
