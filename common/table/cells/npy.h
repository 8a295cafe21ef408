/* NumPy's .npy files of one or two dimensions: floats, integers or booleans, in either order and
 * either byte order. */
#ifndef BLINDPICK_CELLS_NPY_H
#define BLINDPICK_CELLS_NPY_H

#include "common/base/text.h"
#include "common/table/cells/table_options.h"

/* It borrows the file. An array of one dimension is one column. */
typedef struct {
    size_t rows;
    size_t columns; /* neither is 0 */
    /* private */
    const unsigned char *items;
    size_t item_size;
    char kind;
    bool big_endian;
    bool column_major;
} NpyArray;

bool npy_is(Text file);

/* Table options mean nothing here, so any that is set is refused. */
bool npy_open(Text file, const TableOptions *options, NpyArray *array, Error *error);

/* Copies `count` rows from `first` on, checking each value. NaN passes only with `allow_nan`. */
bool npy_read_rows(const NpyArray *array, size_t first, size_t count, bool allow_nan,
                   double *values, Error *error);

#endif
