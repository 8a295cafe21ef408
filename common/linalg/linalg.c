/* LAPACK is called column-major throughout, where it sees each matrix transposed. Its row-major
 * interface would copy, and allocate behind our back. */
#include "common/linalg/linalg.h"

#include "common/base/memory.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

enum {
    MIRRORED_ROWS = 8,
    QR_PANEL = 16,
    WORK_PER_ROW = 64 /* LAPACK's blocked routines ask for less than this */
};

static enum CBLAS_TRANSPOSE blas_orientation(Orientation orientation) {
    return orientation == AS_IS ? CblasNoTrans : CblasTrans;
}

/* BLAS refuses a stride of 0, even for an empty matrix. */
static int stride(size_t columns) {
    return columns == 0 ? 1 : (int)columns;
}

static void scale(size_t count, double factor, double *values) {
    for (size_t index = 0; index < count; index++) {
        values[index] = factor == 0 ? 0 : factor * values[index];
    }
}

/* A few rows at a time, so that each line of the cache is filled once. */
static void mirror_lower(size_t size, double *a) {
    for (size_t first = 0; first < size; first += MIRRORED_ROWS) {
        const size_t end = first + MIRRORED_ROWS < size ? first + MIRRORED_ROWS : size;
        for (size_t column = 0; column < end; column++) {
            for (size_t row = column < first ? first : column + 1; row < end; row++) {
                a[column * size + row] = a[row * size + column];
            }
        }
    }
}

void linalg_transpose(size_t rows, size_t columns, const double *a, double *transposed) {
    for (size_t row = 0; row < rows; row++) {
        for (size_t column = 0; column < columns; column++) {
            transposed[column * rows + row] = a[row * columns + column];
        }
    }
}

double linalg_dot(size_t count, const double *x, const double *y) {
    return cblas_ddot((int)count, x, 1, y, 1);
}

double linalg_largest_magnitude(size_t count, const double *x) {
    return count == 0 ? 0 : fabs(x[cblas_idamax((int)count, x, 1)]);
}

void linalg_axpy(size_t count, double alpha, const double *x, double *y) {
    cblas_daxpy((int)count, alpha, x, 1, y, 1);
}

void linalg_gemv(Orientation of_a, size_t rows, size_t columns, double alpha, const double *a,
                 const double *x, double beta, double *y) {
    if (rows == 0 || columns == 0) {
        scale(of_a == AS_IS ? rows : columns, beta, y);
        return;
    }
    blas_turn_begin();
    cblas_dgemv(CblasRowMajor, blas_orientation(of_a), (int)rows, (int)columns, alpha, a,
                (int)columns, x, 1, beta, y, 1);
    blas_turn_end();
}

void linalg_gemm(Orientation of_a, Orientation of_b, size_t rows, size_t columns, size_t inner,
                 double alpha, const double *a, const double *b, double beta, double *c) {
    blas_turn_begin();
    cblas_dgemm(CblasRowMajor, blas_orientation(of_a), blas_orientation(of_b), (int)rows,
                (int)columns, (int)inner, alpha, a, stride(of_a == AS_IS ? inner : rows), b,
                stride(of_b == AS_IS ? columns : inner), beta, c, stride(columns));
    blas_turn_end();
}

void linalg_syrk(size_t rows, size_t columns, double alpha, const double *a, double beta,
                 double *c) {
    blas_turn_begin();
    cblas_dsyrk(CblasRowMajor, CblasLower, CblasTrans, (int)columns, (int)rows, alpha, a,
                stride(columns), beta, c, stride(columns));
    blas_turn_end();
    mirror_lower(columns, c);
}

void linalg_ger(size_t rows, size_t columns, double alpha, const double *x, const double *y,
                double *a) {
    blas_turn_begin();
    cblas_dger(CblasRowMajor, (int)rows, (int)columns, alpha, x, 1, y, 1, a, stride(columns));
    blas_turn_end();
}

bool linalg_cholesky(size_t size, double *a) {
    blas_turn_begin();
    const lapack_int info = LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'U', (int)size, a, stride(size));
    blas_turn_end();
    if (info != 0) {
        return false;
    }
    for (size_t row = 0; row < size; row++) {
        if (!isfinite(a[row * size + row])) {
            return false;
        }
        memset(a + row * size + row + 1, 0, (size - row - 1) * sizeof *a);
    }
    return true;
}

void linalg_solve_lower(Orientation of_lower, size_t size, const double *lower, size_t count,
                        double *rows) {
    blas_turn_begin();
    if (count == 1) {
        cblas_dtrsv(CblasRowMajor, CblasLower, blas_orientation(of_lower), CblasNonUnit, (int)size,
                    lower, stride(size), rows, 1);
    } else {
        cblas_dtrsm(CblasRowMajor, CblasRight, CblasLower,
                    of_lower == AS_IS ? CblasTrans : CblasNoTrans, CblasNonUnit, (int)count,
                    (int)size, 1, lower, stride(size), rows, stride(size));
    }
    blas_turn_end();
}

void linalg_solve_columns(Orientation of_lower, size_t size, const double *lower, size_t count,
                          double *columns) {
    blas_turn_begin();
    cblas_dtrsm(CblasRowMajor, CblasLeft, CblasLower, blas_orientation(of_lower), CblasNonUnit,
                (int)size, (int)count, 1, lower, stride(size), columns, stride(count));
    blas_turn_end();
}

void linalg_multiply_upper(size_t size, const double *upper, size_t count, double *rows) {
    blas_turn_begin();
    cblas_dtrmm(CblasRowMajor, CblasRight, CblasUpper, CblasTrans, CblasNonUnit, (int)count,
                (int)size, 1, upper, stride(size), rows, stride(size));
    blas_turn_end();
}

void linalg_cholesky_inverse(size_t size, double *lower) {
    /* It fails only on a zero diagonal, which linalg_cholesky never leaves. */
    blas_turn_begin();
    LAPACKE_dpotri_work(LAPACK_COL_MAJOR, 'U', (int)size, lower, stride(size));
    blas_turn_end();
    mirror_lower(size, lower);
}

double linalg_cholesky_log_det(size_t size, const double *lower) {
    double sum = 0;
    for (size_t row = 0; row < size; row++) {
        sum += log(lower[row * size + row]);
    }
    return 2 * sum;
}

static bool succeeded(lapack_int info, const char *what, Error *error) {
    return info == 0 || FAIL(error, ERROR_NUMERICAL, "%s failed on these numbers", what);
}

bool linalg_invert(size_t size, double *a, Error *error) {
    const int n = (int)size;
    const size_t work_size = WORK_PER_ROW * (size + 1);
    lapack_int *const pivots = memory_new(size, sizeof *pivots, error);
    double *const work = memory_new(work_size, sizeof *work, error);
    blas_turn_begin();
    const bool ok = pivots != NULL && work != NULL &&
                    succeeded(LAPACKE_dgetrf_work(LAPACK_COL_MAJOR, n, n, a, stride(size), pivots),
                              "inverting a matrix", error) &&
                    succeeded(LAPACKE_dgetri_work(LAPACK_COL_MAJOR, n, a, stride(size), pivots,
                                                  work, (int)work_size),
                              "inverting a matrix", error);
    blas_turn_end();
    free(pivots);
    free(work);
    return ok;
}

bool linalg_eigen(size_t size, double *a, double *values, Error *error) {
    const size_t work_size = 1 + (WORK_PER_ROW + 2 * size) * size;
    const size_t integer_size = 3 + 5 * size;
    double *const work = memory_new(work_size, sizeof *work, error);
    lapack_int *const integers = memory_new(integer_size, sizeof *integers, error);
    /* LAPACK sorts upward, so it is given −A. */
    scale(size * size, -1, a);
    blas_turn_begin();
    const bool ok =
        work != NULL && integers != NULL &&
        succeeded(LAPACKE_dsyevd_work(LAPACK_COL_MAJOR, 'V', 'U', (int)size, a, stride(size),
                                      values, work, (int)work_size, integers, (int)integer_size),
                  "finding eigenvalues", error);
    blas_turn_end();
    if (ok) {
        scale(size, -1, values);
    }
    free(work);
    free(integers);
    return ok;
}

bool linalg_svd(size_t size, double *a, double *values, Error *error) {
    const size_t work_size = 1 + (WORK_PER_ROW + 5 * size) * size;
    double *const work = memory_new(work_size + size * size, sizeof *work, error);
    lapack_int *const integers = memory_new(8 * size, sizeof *integers, error);
    blas_turn_begin();
    const bool ok = work != NULL && integers != NULL &&
                    succeeded(LAPACKE_dgesdd_work(LAPACK_COL_MAJOR, 'O', (int)size, (int)size, a,
                                                  stride(size), values, NULL, 1, work + work_size,
                                                  stride(size), work, (int)work_size, integers),
                              "finding singular values", error);
    blas_turn_end();
    free(work);
    free(integers);
    return ok;
}

bool linalg_qr_append(size_t rows, size_t columns, const double *a, double *upper, Error *error) {
    if (rows == 0 || columns == 0) {
        return true;
    }
    const size_t panel = columns < QR_PANEL ? columns : QR_PANEL;
    double *const top = memory_new((columns + rows + 2 * panel) * columns, sizeof *top, error);
    if (top == NULL) {
        return false;
    }
    double *const bottom = top + columns * columns;
    double *const reflectors = bottom + rows * columns;
    linalg_transpose(columns, columns, upper, top);
    linalg_transpose(rows, columns, a, bottom);
    blas_turn_begin();
    const lapack_int info = LAPACKE_dtpqrt_work(
        LAPACK_COL_MAJOR, (int)rows, (int)columns, 0, (int)panel, top, (int)columns, bottom,
        (int)rows, reflectors, (int)panel, reflectors + panel * columns);
    blas_turn_end();
    linalg_transpose(columns, columns, top, upper);
    free(top);
    return succeeded(info, "a QR factorisation", error);
}
