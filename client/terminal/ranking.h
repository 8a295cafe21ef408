/* A recommendation, for people. */
#ifndef BLINDPICK_TERMINAL_RANKING_H
#define BLINDPICK_TERMINAL_RANKING_H

#include "common/base/error.h"

#include <jansson.h>

/* The pick in a few sentences, the ranking as a table, and the warnings. */
bool ranking_print(const json_t *recommendation, Error *error);

/* How far apart the contenders' scores lie, which decides the digits; NaN without a score. The
 * results page computes the same. */
double ranking_span(const json_t *ranking);

/* Enough decimals to show three digits of a difference between scores. */
int decimals_for_span(double span);

/* A probability in whole percent, rounded down and never to certainty; a dash for NaN. */
typedef struct {
    char text[8];
} Percent;

Percent percent_of(double probability);

#endif
