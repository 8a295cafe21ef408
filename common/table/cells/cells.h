/* One row of a table, in whatever format it was written. Start from {0}. */
#ifndef BLINDPICK_CELLS_CELLS_H
#define BLINDPICK_CELLS_CELLS_H

#include "common/base/buffer.h"

#include <stdint.h>

typedef struct {
    size_t line;       /* on which the row starts; 0 after the last row */
    size_t count;      /* cells */
    size_t used;       /* cells up to the last one that is not empty */
    bool follows_gap;  /* an empty row came just before it */
    const char *fault; /* why it cannot be split into cells, or NULL */
    /* private */
    Buffer bytes;
    uint32_t *ends;
    size_t end_capacity;
} Cells;

/* Empties the row, and keeps its memory. */
void cells_start(Cells *cells, size_t line);

bool cells_add(Cells *cells, Text cell, Error *error);
void cells_free(Cells *cells);

/* Valid until the row changes. Empty past the last cell. */
static inline Text cells_get(const Cells *cells, size_t column) {
    if (column >= cells->used) {
        return text_of("");
    }
    const size_t start = column == 0 ? 0 : cells->ends[column - 1];
    return (Text){cells->bytes.data + start, cells->ends[column] - start};
}

#endif
