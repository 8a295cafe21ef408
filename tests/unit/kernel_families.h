/* Random kernels of several shapes, each of full rank when it has many more rows than columns. */
#ifndef BLINDPICK_TESTS_KERNEL_FAMILIES_H
#define BLINDPICK_TESTS_KERNEL_FAMILIES_H

#include "common/base/random.h"

typedef enum {
    FAMILY_GAUSSIAN,
    FAMILY_SPHERE,
    FAMILY_SIGNS,
    FAMILY_POSITIVE,
    FAMILY_HEAVY_TAILED,
    FAMILY_CLUSTERED, /* near copies of one point for each column, in heaps of unequal size */
    FAMILY_COUNT
} Family;

extern const char *const FAMILY_NAMES[FAMILY_COUNT];

/* The caller frees it. */
double *family_kernel(Family family, size_t arms, size_t width, Random *random);

#endif
