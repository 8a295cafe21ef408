#include "tests/unit/kernel_families.h"

#include "common/linalg/linalg.h"
#include "tests/unit/lab.h"

#include <math.h>

const char *const FAMILY_NAMES[FAMILY_COUNT] = {"Gaussian", "sphere",       "signs",
                                                "positive", "heavy-tailed", "clustered"};

static void shape_row(Family family, size_t arm, size_t width, double *row, Random *random) {
    const double length = sqrt(linalg_dot(width, row, row));
    const double uniform = random_uniform(random);
    const size_t heap = arm < width ? arm : (size_t)(pow(uniform, 3) * (double)width);
    for (size_t column = 0; column < width; column++) {
        if (family == FAMILY_SPHERE) {
            row[column] /= length;
        } else if (family == FAMILY_SIGNS) {
            row[column] = copysign(1, row[column]);
        } else if (family == FAMILY_POSITIVE) {
            row[column] = random_uniform(random);
        } else if (family == FAMILY_HEAVY_TAILED) {
            row[column] *= pow(1 - uniform, -1.0 / 3);
        } else if (family == FAMILY_CLUSTERED) {
            row[column] = 0.01 * row[column] + (column == heap ? 1 : 0);
        }
    }
}

double *family_kernel(Family family, size_t arms, size_t width, Random *random) {
    double *const kernel = lab_gaussians(arms * width, random);
    for (size_t arm = 0; arm < arms; arm++) {
        shape_row(family, arm, width, kernel + arm * width, random);
    }
    return kernel;
}
