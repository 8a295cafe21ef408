/* A recommendation, for people. */
#ifndef BLINDPICK_TERMINAL_RANKING_H
#define BLINDPICK_TERMINAL_RANKING_H

#include "common/base/buffer.h"

#include <jansson.h>

/* The pick in a few sentences, the ranking as a table, and the warnings. */
bool ranking_print(const json_t *recommendation, Error *error);

/* How far apart the contenders' scores lie, which decides the digits; NaN without a score. The
 * results page computes the same. */
double ranking_span(const json_t *ranking);

/* Appends a paragraph of a recommendation's `display` as plain text. */
void paragraph_write(Buffer *out, const json_t *paragraph);

#endif
