#include "common/linalg/linalg.h"
#include "tests/unit/design_checks.h"

/* LLᵀ for the L below. */
static const double DEFINITE[9] = {4, 2, -2, 2, 10, 5, -2, 5, 6};
static const double LOWER[9] = {2, 0, 0, 1, 3, 0, -1, 2, 1};
static const double IDENTITY[9] = {1, 0, 0, 0, 1, 0, 0, 0, 1};
static const double WIDE[6] = {1, 2, 3, 4, 5, 6};

static void check_all(const double *values, const double *expected, size_t count) {
    for (size_t index = 0; index < count; index++) {
        ASSERT_CLOSE(values[index], expected[index], 1e-12);
    }
}

static void products_are_row_major(void **state) {
    (void)state;
    double out[9] = {0};
    linalg_gemv(AS_IS, 2, 3, 1, WIDE, (double[]){1, 0, -1}, 0, out);
    check_all(out, (double[]){-2, -2}, 2);
    linalg_gemv(TRANSPOSED, 2, 3, 2, WIDE, (double[]){1, 1}, 0, out);
    check_all(out, (double[]){10, 14, 18}, 3);
    linalg_gemm(AS_IS, TRANSPOSED, 2, 2, 3, 1, WIDE, WIDE, 0, out);
    check_all(out, (double[]){14, 32, 32, 77}, 4);
    const double gram[9] = {17, 22, 27, 22, 29, 36, 27, 36, 45};
    linalg_gemm(TRANSPOSED, AS_IS, 3, 3, 2, 1, WIDE, WIDE, 0, out);
    check_all(out, gram, 9);
    linalg_syrk(2, 3, 2, WIDE, -1, out);
    check_all(out, gram, 9);
}

static void an_empty_sum_is_zero(void **state) {
    (void)state;
    double out[4] = {7, 7, 7, 7};
    linalg_gemv(AS_IS, 4, 0, 1, WIDE, WIDE, 0, out);
    check_all(out, (double[4]){0}, 4);
    out[3] = 7;
    linalg_gemm(AS_IS, AS_IS, 2, 2, 0, 1, WIDE, WIDE, 0, out);
    check_all(out, (double[4]){0}, 4);
    out[3] = 7;
    linalg_syrk(0, 2, 1, WIDE, 0, out);
    check_all(out, (double[4]){0}, 4);
}

static void cholesky_factors_and_solves(void **state) {
    (void)state;
    double a[9];
    memcpy(a, DEFINITE, sizeof a);
    assert_true(linalg_cholesky(3, a));
    check_all(a, LOWER, 9);
    ASSERT_CLOSE(linalg_cholesky_log_det(3, a), log(36), 1e-12);
    for (size_t count = 1; count <= 3; count++) {
        memcpy(a, DEFINITE, sizeof a);
        linalg_solve_lower(AS_IS, 3, LOWER, count, a);
        linalg_solve_lower(TRANSPOSED, 3, LOWER, count, a);
        check_all(a, IDENTITY, 3 * count);
    }
    memcpy(a, DEFINITE, sizeof a);
    linalg_solve_columns(AS_IS, 3, LOWER, 3, a);
    linalg_solve_columns(TRANSPOSED, 3, LOWER, 3, a);
    check_all(a, IDENTITY, 9);
    assert_false(linalg_cholesky(2, (double[]){1, 2, 2, 1}));
}

static void inverses_multiply_to_the_identity(void **state) {
    (void)state;
    Error error;
    double a[9];
    double product[9];
    memcpy(a, LOWER, sizeof a);
    linalg_cholesky_inverse(3, a);
    linalg_gemm(AS_IS, AS_IS, 3, 3, 3, 1, a, DEFINITE, 0, product);
    check_all(product, IDENTITY, 9);
    memcpy(a, LOWER, sizeof a);
    assert_true(linalg_invert(3, a, &error));
    linalg_gemm(AS_IS, AS_IS, 3, 3, 3, 1, a, LOWER, 0, product);
    check_all(product, IDENTITY, 9);
    assert_false(linalg_invert(2, (double[]){1, 2, 2, 4}, &error));
    assert_int_equal(error.kind, ERROR_NUMERICAL);
}

/* The rows of `vectors`, each times the root of its value, have DEFINITE as their Gram matrix. */
static void check_spectrum(double *vectors, const double *values, double power) {
    assert_true(values[0] > values[1] && values[1] > values[2]);
    for (size_t cell = 0; cell < 9; cell++) {
        vectors[cell] *= pow(values[cell / 3], power);
    }
    double gram[9] = {0};
    linalg_syrk(3, 3, 1, vectors, 0, gram);
    check_all(gram, DEFINITE, 9);
}

static void decompositions_rebuild_the_matrix(void **state) {
    (void)state;
    Error error;
    double values[3];
    double a[9];
    memcpy(a, DEFINITE, sizeof a);
    assert_true(linalg_eigen(3, a, values, &error));
    check_spectrum(a, values, 0.5);

    double upper[9] = {0};
    assert_true(linalg_qr_append(1, 3, (double[]){0, 0, 1}, upper, &error));
    assert_true(linalg_qr_append(2, 3, (double[]){0, 3, 2, 2, 1, -1}, upper, &error));
    assert_true(upper[3] == 0 && upper[6] == 0 && upper[7] == 0);
    assert_true(linalg_svd(3, upper, values, &error));
    check_spectrum(upper, values, 1);
}

int main(void) {
    linalg_setup();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(products_are_row_major),
        cmocka_unit_test(an_empty_sum_is_zero),
        cmocka_unit_test(cholesky_factors_and_solves),
        cmocka_unit_test(inverses_multiply_to_the_identity),
        cmocka_unit_test(decompositions_rebuild_the_matrix),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
