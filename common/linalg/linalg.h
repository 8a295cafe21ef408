/* Dense linear algebra on BLAS and LAPACK. Every matrix is row-major with no gaps between rows, and
 * any size may be 0. Inputs must be finite: LAPACK does not check. */
#ifndef BLINDPICK_LINALG_LINALG_H
#define BLINDPICK_LINALG_LINALG_H

#include "common/base/error.h"
#include "common/linalg/openblas.h"

#include <stddef.h>

typedef enum {
    AS_IS,
    TRANSPOSED
} Orientation;

double linalg_dot(size_t count, const double *x, const double *y);

/* max |x|, or 0 of no values */
double linalg_largest_magnitude(size_t count, const double *x);

/* Writes Aᵀ, where A is rows x columns. The two must not overlap. */
void linalg_transpose(size_t rows, size_t columns, const double *a, double *transposed);

/* y += alpha·x */
void linalg_axpy(size_t count, double alpha, const double *x, double *y);

/* y = alpha·op(A)·x + beta·y, where A as stored is rows x columns. */
void linalg_gemv(Orientation of_a, size_t rows, size_t columns, double alpha, const double *a,
                 const double *x, double beta, double *y);

/* C = alpha·op(A)·op(B) + beta·C, where C is rows x columns and op(A) is rows x inner. */
void linalg_gemm(Orientation of_a, Orientation of_b, size_t rows, size_t columns, size_t inner,
                 double alpha, const double *a, const double *b, double beta, double *c);

/* C = alpha·AᵀA + beta·C, where A is rows x columns. C is symmetric; both halves are written. */
void linalg_syrk(size_t rows, size_t columns, double alpha, const double *a, double beta,
                 double *c);

/* A += alpha·x·yᵀ */
void linalg_ger(size_t rows, size_t columns, double alpha, const double *x, const double *y,
                double *a);

/* Overwrites symmetric A with the lower triangular L of A = LLᵀ, zeros above. Returns false, with A
 * spoilt, where A is not positive definite. */
bool linalg_cholesky(size_t size, double *a);

/* Replaces each of `count` rows x by op(L)⁻¹x. */
void linalg_solve_lower(Orientation of_lower, size_t size, const double *lower, size_t count,
                        double *rows);

/* The same for the `count` columns of a matrix. */
void linalg_solve_columns(Orientation of_lower, size_t size, const double *lower, size_t count,
                          double *columns);

/* Replaces each of `count` rows x by Rx, for upper triangular R. */
void linalg_multiply_upper(size_t size, const double *upper, size_t count, double *rows);

/* Overwrites L with (LLᵀ)⁻¹, both halves. */
void linalg_cholesky_inverse(size_t size, double *lower);

/* ln det(LLᵀ) */
double linalg_cholesky_log_det(size_t size, const double *lower);

/* Overwrites A with its inverse. ERROR_NUMERICAL where it is singular. */
bool linalg_invert(size_t size, double *a, Error *error);

/* Eigenvalues of symmetric A, largest first. Row i of A becomes the unit vector of values[i]. */
bool linalg_eigen(size_t size, double *a, double *values, Error *error);

/* Singular values of square A, largest first. Row i of A becomes the i-th right singular vector. */
bool linalg_svd(size_t size, double *a, double *values, Error *error);

/* Replaces upper triangular R (columns x columns; zero to begin with) by the R of the QR
 * factorisation of R stacked on A (rows x columns). */
bool linalg_qr_append(size_t rows, size_t columns, const double *a, double *upper, Error *error);

#endif
