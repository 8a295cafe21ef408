#include "common/table/cells/cells.h"

#include "common/base/array.h"
#include "common/base/limits.h"

#include <stdlib.h>

#define LONGEST_ROW LIMIT_CREATE_BODY_BYTES
#define WIDEST_ROW (LIMIT_HISTORY_TASKS + 1024)

void cells_start(Cells *cells, size_t line) {
    cells->line = line;
    cells->count = cells->used = 0;
    cells->fault = NULL;
    buffer_truncate(&cells->bytes, 0);
}

bool cells_add(Cells *cells, Text cell, Error *error) {
    if (cells->count == WIDEST_ROW || cells->bytes.size > LONGEST_ROW) {
        return FAIL(error, ERROR_OVER_LIMIT, "a row has at most %zu cells and %zu MiB", WIDEST_ROW,
                    LONGEST_ROW / MEBIBYTE);
    }
    buffer_add(&cells->bytes, cell.data, cell.size);
    if (!buffer_ok(&cells->bytes, error) ||
        (cells->count == cells->end_capacity &&
         !ARRAY_RESERVE(cells->ends, cells->end_capacity, cells->count + 1, error))) {
        return false;
    }
    cells->ends[cells->count++] = (uint32_t)cells->bytes.size;
    cells->used = cell.size > 0 ? cells->count : cells->used;
    return true;
}

void cells_free(Cells *cells) {
    buffer_free(&cells->bytes);
    free(cells->ends);
    *cells = (Cells){0};
}
