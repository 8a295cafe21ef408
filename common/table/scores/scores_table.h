/* Scores from a table, in dense or long form. */
#ifndef BLINDPICK_SCORES_SCORES_TABLE_H
#define BLINDPICK_SCORES_SCORES_TABLE_H

#include "common/table/scores/scores.h"

/* Fills an empty table, but does not finish it. `arm` is NULL, or the arm of every row. */
bool scores_table_add(Text file, const TableOptions *options, const char *arm, ScoreTable *scores,
                      Error *error);

#endif
