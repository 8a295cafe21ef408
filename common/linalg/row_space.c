#include "common/linalg/row_space.h"

#include "common/base/memory.h"
#include "common/base/work.h"
#include "common/linalg/linalg.h"

#include <math.h>
#include <string.h>

static const double RANK_TOLERANCE = 1e-10;
/* Looser than that, so that the rows which made a space are always inside it. */
static const double SPAN_TOLERANCE = 1e-8;
/* The Gram matrix squares the condition number. Above this ratio of eigenvalues enough is left. */
static const double GRAM_TOLERANCE = 1e-5;
static const double SMALLEST_SAFE_SQUARE = 1e-250;
/* A column of numbers under this counts as zero, since its inverse could overflow. */
static const double SMALLEST_SCALE = 1e-280;

static bool sum_gram(const Rows *rows, double *gram, Error *error) {
    double *const scratch = rows_new_block(rows, rows->width, error);
    bool ok = scratch != NULL;
    for (size_t first = 0; ok && first < rows->count; first += ROWS_PER_BLOCK) {
        linalg_syrk(rows_block_size(rows, first), rows->width, 1, rows_block(rows, first, scratch),
                    1, gram);
        ok = work_is_wanted(error);
    }
    free(scratch);
    return ok;
}

/* The quick way, which only ever concludes that the rank is full. Otherwise it leaves it 0. */
static bool decompose_gram(const Rows *rows, RowSpace *space, double *vectors, double *singular,
                           Error *error) {
    const size_t width = rows->width;
    if (!sum_gram(rows, vectors, error)) {
        return false;
    }
    for (size_t column = 0; column < width; column++) {
        if (vectors[column * width + column] < SMALLEST_SAFE_SQUARE) {
            return true;
        }
        space->scales[column] = sqrt(vectors[column * width + column]);
    }
    for (size_t row = 0; row < width; row++) {
        for (size_t column = 0; column < width; column++) {
            vectors[row * width + column] /= space->scales[row] * space->scales[column];
        }
    }
    if (!linalg_eigen(width, vectors, singular, error)) {
        return false;
    }
    if (singular[width - 1] > GRAM_TOLERANCE * singular[0]) {
        for (size_t index = 0; index < width; index++) {
            singular[index] = sqrt(singular[index]);
        }
        space->rank = width;
    }
    return true;
}

static bool triangularise(const Rows *rows, double *upper, Error *error) {
    double *const scratch = rows_new_block(rows, rows->width, error);
    bool ok = scratch != NULL;
    memset(upper, 0, rows->width * rows->width * sizeof *upper);
    for (size_t first = 0; ok && first < rows->count; first += ROWS_PER_BLOCK) {
        ok = linalg_qr_append(rows_block_size(rows, first), rows->width,
                              rows_block(rows, first, scratch), upper, error) &&
             work_is_wanted(error);
    }
    free(scratch);
    return ok;
}

static double unscaled(double value, double scale) {
    return scale > 0 ? value / scale : 0;
}

/* Householder QR errs in each column relative to that column, so scaling can wait until after. */
static bool decompose_qr(const Rows *rows, RowSpace *space, double *vectors, double *singular,
                         Error *error) {
    const size_t width = rows->width;
    if (!triangularise(rows, vectors, error)) {
        return false;
    }
    for (size_t column = 0; column < width; column++) {
        double length = 0;
        for (size_t row = 0; row <= column; row++) {
            length = hypot(length, vectors[row * width + column]);
        }
        space->scales[column] = length < SMALLEST_SCALE ? 0 : length;
        for (size_t row = 0; row <= column; row++) {
            double *const cell = &vectors[row * width + column];
            *cell = unscaled(*cell, space->scales[column]);
        }
    }
    if (!linalg_svd(width, vectors, singular, error)) {
        return false;
    }
    while (space->rank < width && singular[space->rank] > RANK_TOLERANCE * singular[0]) {
        space->rank++;
    }
    return true;
}

static bool keep_basis(RowSpace *space, const double *vectors, const double *singular,
                       Error *error) {
    const size_t width = space->width;
    const size_t rank = space->rank;
    space->map = memory_new(width * rank, sizeof(double), error);
    space->normals = memory_new((width - rank) * width, sizeof(double), error);
    if (space->map == NULL || space->normals == NULL) {
        return false;
    }
    for (size_t column = 0; column < width; column++) {
        for (size_t axis = 0; axis < rank; axis++) {
            space->map[column * rank + axis] =
                unscaled(vectors[axis * width + column] / singular[axis], space->scales[column]);
        }
    }
    memcpy(space->normals, vectors + rank * width, (width - rank) * width * sizeof(double));
    return true;
}

bool row_space_find(const Rows *rows, RowSpace *space, Error *error) {
    const size_t width = rows->width;
    *space = (RowSpace){.width = width, .scales = memory_new(width, sizeof(double), error)};
    double *const vectors = memory_new(width * width, sizeof *vectors, error);
    double *const singular = memory_new(width, sizeof *singular, error);
    bool ok = space->scales != NULL && vectors != NULL && singular != NULL;
    if (ok && width > 0 && rows->count >= width) {
        ok = decompose_gram(rows, space, vectors, singular, error);
    }
    if (ok && space->rank < width) {
        ok = decompose_qr(rows, space, vectors, singular, error);
    }
    ok = ok && keep_basis(space, vectors, singular, error);
    free(vectors);
    free(singular);
    return ok;
}

void row_space_free(RowSpace *space) {
    free(space->map);
    free(space->scales);
    free(space->normals);
    *space = (RowSpace){0};
}

size_t row_space_memory(const RowSpace *space) {
    return (space->width + 1) * space->width * sizeof(double);
}

void row_space_coordinates(const RowSpace *space, const double *row, double *coordinates) {
    linalg_gemv(TRANSPOSED, space->width, space->rank, 1, space->map, row, 0, coordinates);
}

bool row_space_contains(const RowSpace *space, const double *row) {
    for (size_t column = 0; column < space->width; column++) {
        if (space->scales[column] == 0 && fabs(row[column]) >= SMALLEST_SCALE) {
            return false;
        }
    }
    for (size_t normal = 0; normal < space->width - space->rank; normal++) {
        double along = 0;
        double size = 1;
        for (size_t column = 0; column < space->width; column++) {
            const double scaled = unscaled(row[column], space->scales[column]);
            along += scaled * space->normals[normal * space->width + column];
            size = fabs(scaled) > size ? fabs(scaled) : size;
        }
        if (!isfinite(along) || fabs(along) > SPAN_TOLERANCE * size) {
            return false;
        }
    }
    return true;
}
