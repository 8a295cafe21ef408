/* cmocka, and the comparisons of doubles that it lacks. */
#ifndef BLINDPICK_TESTS_DESIGN_CHECKS_H
#define BLINDPICK_TESTS_DESIGN_CHECKS_H

#include "common/base/memory.h"
#include "tests/unit/lab.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static inline void check_between(double value, double low, double high, const char *file,
                                 int line) {
    if (!(value >= low && value <= high)) {
        print_error("%.12g is not between %.12g and %.12g\n", value, low, high);
        _fail(file, line);
    }
}

#define ASSERT_BETWEEN(value, low, high) check_between(value, low, high, __FILE__, __LINE__)
#define ASSERT_CLOSE(value, expected, margin)                                                      \
    ASSERT_BETWEEN(value, (expected) - (margin), (expected) + (margin))

#endif
