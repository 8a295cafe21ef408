/* A recommendation, for people: the recommender's own sentences, its ranking and its findings. */
#ifndef BLINDPICK_TERMINAL_RANKING_H
#define BLINDPICK_TERMINAL_RANKING_H

#include "common/base/buffer.h"

#include <jansson.h>

/* It must have been asked for with display=true. */
bool ranking_print(const json_t *recommendation, Error *error);

/* Only its pick and its verdict. */
bool ranking_print_decision(const json_t *recommendation, Error *error);

/* The arms that pass its threshold, one a line. It fails where none was asked about. */
bool ranking_print_passing(const json_t *recommendation, Error *error);

/* How many shortlists the platform has had, if any. */
void ranking_print_revealed(const json_t *recommendation);

/* Appends a paragraph of a recommendation's `display` as plain text. */
void paragraph_write(Buffer *out, const json_t *paragraph);

#endif
