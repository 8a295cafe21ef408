#include "tests/unit/plain_algebra.h"

#include <math.h>

/* One step of Gauss–Jordan in place. A positive definite matrix needs no pivoting. */
static void eliminate(PlainMoment *moment, size_t step) {
    long double *const pivot_row = moment->inverse[step];
    const long double pivot = pivot_row[step];
    moment->determinant *= (double)pivot;
    pivot_row[step] = 1;
    for (size_t column = 0; column < moment->width; column++) {
        pivot_row[column] /= pivot;
    }
    for (size_t row = 0; row < moment->width; row++) {
        if (row == step) {
            continue;
        }
        const long double factor = moment->inverse[row][step];
        moment->inverse[row][step] = 0;
        for (size_t column = 0; column < moment->width; column++) {
            moment->inverse[row][column] -= factor * pivot_row[column];
        }
    }
}

PlainMoment plain_moment(const double *rows, const double *weights, size_t count, size_t width) {
    PlainMoment moment = {.width = width, .determinant = 1};
    for (size_t row = 0; row < count; row++) {
        const double *const u = rows + row * width;
        for (size_t cell = 0; weights[row] > 0 && cell < width * width; cell++) {
            moment.inverse[cell / width][cell % width] +=
                (long double)weights[row] * u[cell / width] * u[cell % width];
        }
    }
    for (size_t step = 0; step < width; step++) {
        eliminate(&moment, step);
    }
    return moment;
}

double plain_product(const PlainMoment *moment, const double *a, const double *b) {
    long double sum = 0;
    for (size_t row = 0; row < moment->width; row++) {
        for (size_t column = 0; column < moment->width; column++) {
            sum += a[row] * moment->inverse[row][column] * b[column];
        }
    }
    return (double)sum;
}

double plain_max_variance(const double *rows, const double *weights, size_t count, size_t width) {
    const PlainMoment moment = plain_moment(rows, weights, count, width);
    double largest = moment.determinant > 0 ? 0 : INFINITY;
    for (size_t row = 0; row < count; row++) {
        largest = fmax(largest, plain_product(&moment, rows + row * width, rows + row * width));
    }
    return largest;
}
