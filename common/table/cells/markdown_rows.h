/* The rows of a table with pipes and a rule under its header, as Markdown and the shells of
 * databases write it. Lines without a pipe are prose, and quotes are ordinary text. */
#ifndef BLINDPICK_CELLS_MARKDOWN_ROWS_H
#define BLINDPICK_CELLS_MARKDOWN_ROWS_H

#include "common/table/cells/cells.h"

typedef struct {
    Text rest;
    size_t next_line;
    size_t count; /* of the rows given */
    Buffer above; /* the last name that started a row */
    Buffer cell;
} MarkdownRows;

/* Whether the text, which is borrowed, holds such a table. If so, the first row is its header. */
bool markdown_rows_open(MarkdownRows *rows, Text text);
void markdown_rows_close(MarkdownRows *rows);

/* Cells lose their emphasis, tags and footnotes, and a link leaves its label. A row of one cell is
 * a heading, and is skipped. An empty first cell stands for the name above it. */
bool markdown_rows_next(MarkdownRows *rows, Cells *row, Error *error);

#endif
