/* The tables of an answer, as text. */
#ifndef BLINDPICK_DISPLAY_CELLS_H
#define BLINDPICK_DISPLAY_CELLS_H

#include "server/recommender/display/shown.h"

/* Writes `columns`, each {"name", "heading"}, and `rows`, which go with the reply's `ranking`. */
void cells_write_ranking(JsonWriter *json, const Shown *shown, size_t top);

/* Writes `frontier`: all of it, however few rows were asked for, with `cells` for those columns. */
void cells_write_frontier(JsonWriter *json, const Shown *shown);

#endif
