#include "common/linalg/rows.h"

#include "common/base/memory.h"
#include "common/base/work.h"
#include "common/linalg/linalg.h"

#include <math.h>
#include <string.h>

/* A triangular product takes half the work, which repays the factorisation from here on. */
static const size_t TRIANGULAR_ROWS_PER_COLUMN = 100;
static const size_t TRIANGULAR_COLUMNS = 32;

double *rows_new_block(const Rows *rows, size_t width, Error *error) {
    return memory_resize(NULL, rows_block_size(rows, 0) * width, sizeof(double), error);
}

static void copy_block(const Rows *rows, size_t first, double *block) {
    for (size_t row = 0; row < rows_block_size(rows, first); row++) {
        memcpy(block + row * rows->width, rows_at(rows, first + row), rows->width * sizeof *block);
    }
}

const double *rows_block(const Rows *rows, size_t first, double *scratch) {
    if (rows->index == NULL) {
        return rows_at(rows, first);
    }
    copy_block(rows, first, scratch);
    return scratch;
}

static void multiply_block(const Rows *rows, size_t first, const double *map, size_t columns,
                           double *scratch, double *product) {
    linalg_gemm(AS_IS, AS_IS, rows_block_size(rows, first), columns, rows->width, 1,
                rows_block(rows, first, scratch), map, 0, product);
}

bool rows_multiply(const Rows *rows, const double *map, size_t columns, double *product,
                   Error *error) {
    double *const scratch = rows_new_block(rows, rows->width, error);
    bool ok = scratch != NULL;
    for (size_t first = 0; ok && first < rows->count; first += ROWS_PER_BLOCK) {
        multiply_block(rows, first, map, columns, scratch, product + first * columns);
        ok = work_is_wanted(error);
    }
    free(scratch);
    return ok;
}

/* With mapᵀ = QR for a square map, u·map is as long as Ru. */
static bool measure_by_triangle(const Rows *rows, const double *map, double *values, Error *error) {
    const size_t width = rows->width;
    double *const upper = memory_new((2 * width + ROWS_PER_BLOCK) * width, sizeof *upper, error);
    if (upper == NULL) {
        return false;
    }
    double *const transposed = upper + width * width;
    double *const block = transposed + width * width;
    linalg_transpose(width, width, map, transposed);
    bool ok = linalg_qr_append(width, width, transposed, upper, error);
    for (size_t first = 0; ok && first < rows->count; first += ROWS_PER_BLOCK) {
        const size_t size = rows_block_size(rows, first);
        copy_block(rows, first, block);
        linalg_multiply_upper(width, upper, size, block);
        for (size_t row = 0; row < size; row++) {
            values[first + row] = linalg_dot(width, block + row * width, block + row * width);
        }
        ok = work_is_wanted(error);
    }
    free(upper);
    return ok;
}

bool rows_measure(const Rows *rows, const double *map, size_t columns, Measure measure,
                  double *values, Error *error) {
    if (measure == MEASURE_SQUARED_LENGTH && columns == rows->width &&
        columns >= TRIANGULAR_COLUMNS && rows->count >= TRIANGULAR_ROWS_PER_COLUMN * columns) {
        return measure_by_triangle(rows, map, values, error);
    }
    double *const product = rows_new_block(rows, columns + rows->width, error);
    if (product == NULL) {
        return false;
    }
    double *const scratch = product + rows_block_size(rows, 0) * columns;
    bool ok = true;
    for (size_t first = 0; ok && first < rows->count; first += ROWS_PER_BLOCK) {
        multiply_block(rows, first, map, columns, scratch, product);
        for (size_t row = 0; row < rows_block_size(rows, first); row++) {
            const double *const z = product + row * columns;
            values[first + row] = measure == MEASURE_SQUARED_LENGTH
                                      ? linalg_dot(columns, z, z)
                                      : linalg_largest_magnitude(columns, z);
        }
        ok = work_is_wanted(error);
    }
    free(product);
    return ok;
}

bool rows_moment(const Rows *rows, const double *weights, const double *map, size_t columns,
                 double *moment, Error *error) {
    double *const product = rows_new_block(rows, columns + rows->width, error);
    if (product == NULL) {
        return false;
    }
    double *const scratch = product + rows_block_size(rows, 0) * columns;
    memset(moment, 0, columns * columns * sizeof *moment);
    bool ok = true;
    for (size_t next = 0; ok && next < rows->count;) {
        size_t filled = 0;
        for (; next < rows->count && filled < ROWS_PER_BLOCK; next++) {
            if (weights[next] > 0) {
                const double *const row = rows_at(rows, next);
                const double root = sqrt(weights[next]);
                for (size_t column = 0; column < rows->width; column++) {
                    scratch[filled * rows->width + column] = root * row[column];
                }
                filled++;
            }
        }
        if (map != NULL) {
            linalg_gemm(AS_IS, AS_IS, filled, columns, rows->width, 1, scratch, map, 0, product);
        }
        linalg_syrk(filled, columns, 1, map == NULL ? scratch : product, 1, moment);
        ok = work_is_wanted(error);
    }
    free(product);
    return ok;
}
