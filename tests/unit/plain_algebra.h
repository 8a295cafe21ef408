/* Textbook linear algebra in long double: the independent answer for the design tests. Rows have
 * full rank, and at most PLAIN_WIDTH columns. */
#ifndef BLINDPICK_TESTS_PLAIN_ALGEBRA_H
#define BLINDPICK_TESTS_PLAIN_ALGEBRA_H

#include <stddef.h>

enum {
    PLAIN_WIDTH = 64
};

typedef struct {
    size_t width;
    double determinant;
    long double inverse[PLAIN_WIDTH][PLAIN_WIDTH];
} PlainMoment;

/* Of M = Σ weight·uuᵀ. */
PlainMoment plain_moment(const double *rows, const double *weights, size_t count, size_t width);

/* aᵀM⁻¹b */
double plain_product(const PlainMoment *moment, const double *a, const double *b);

double plain_max_variance(const double *rows, const double *weights, size_t count, size_t width);

#endif
