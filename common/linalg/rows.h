/* A borrowed view of some rows of a matrix, and the products that designs take with it. The
 * products work a block at a time, so no copy of a large kernel is ever made, and they ask
 * work_is_wanted after each. */
#ifndef BLINDPICK_LINALG_ROWS_H
#define BLINDPICK_LINALG_ROWS_H

#include "common/base/error.h"

#include <stddef.h>
#include <stdint.h>

typedef struct {
    const double *data; /* row-major */
    size_t width;
    size_t count;
    const uint32_t *index; /* which `count` rows of `data`; NULL for the first ones */
} Rows;

enum {
    ROWS_PER_BLOCK = 256
};

static inline const double *rows_at(const Rows *rows, size_t position) {
    return rows->data + (rows->index == NULL ? position : rows->index[position]) * rows->width;
}

/* How many rows the block that starts at `first` has. */
static inline size_t rows_block_size(const Rows *rows, size_t first) {
    return rows->count - first < ROWS_PER_BLOCK ? rows->count - first : ROWS_PER_BLOCK;
}

/* Room for one block of these rows; the caller frees it. */
double *rows_new_block(const Rows *rows, size_t width, Error *error);

/* That block with no gaps: in place, or gathered into `scratch`. */
const double *rows_block(const Rows *rows, size_t first, double *scratch);

/* product (count x columns) = rows · map (width x columns) */
bool rows_multiply(const Rows *rows, const double *map, size_t columns, double *product,
                   Error *error);

typedef enum {
    MEASURE_SQUARED_LENGTH,
    MEASURE_LARGEST_MAGNITUDE
} Measure;

/* One number for each row of that product, which is not kept. */
bool rows_measure(const Rows *rows, const double *map, size_t columns, Measure measure,
                  double *values, Error *error);

/* moment (columns x columns) = Σ weight·zzᵀ over the rows z of that product. Weights are >= 0.
 * A NULL map is the identity. */
bool rows_moment(const Rows *rows, const double *weights, const double *map, size_t columns,
                 double *moment, Error *error);

#endif
