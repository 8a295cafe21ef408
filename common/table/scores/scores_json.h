/* Scores as the JSON values that a request holds, rather than as a table. */
#ifndef BLINDPICK_SCORES_SCORES_JSON_H
#define BLINDPICK_SCORES_SCORES_JSON_H

#include "common/table/scores/scores.h"

/* Whether a file without options is such a value. */
bool scores_json_matches(Text file);

/* Adds to a table, as scores_read_json describes, but does not finish it. */
bool scores_json_add(Text json, ScoreTable *table, Error *error);

#endif
