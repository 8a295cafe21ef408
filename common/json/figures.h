/* Numbers as people read them. All rounding of an answer happens here. */
#ifndef BLINDPICK_JSON_FIGURES_H
#define BLINDPICK_JSON_FIGURES_H

#include <stdint.h>

/* With commas between thousands. What is not finite is a dash. */
typedef struct {
    char text[64];
} FigureText;

FigureText figure_of_count(uint64_t count);
FigureText figure_with_decimals(double value, int decimals);

/* At most that many significant digits, but every digit before the point. */
FigureText figure_with_digits(double value, int digits);

/* A probability in whole percent, rounded down and never to certainty. */
FigureText percent_of(double probability);

/* Enough decimals to show three digits of a difference between scores. */
int decimals_for_span(double span);

/* The "s" of a plural. */
static inline const char *plural(uint64_t count) {
    return count == 1 ? "" : "s";
}

#endif
