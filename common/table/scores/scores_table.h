/* Scores from a table, in dense or long form. */
#ifndef BLINDPICK_SCORES_SCORES_TABLE_H
#define BLINDPICK_SCORES_SCORES_TABLE_H

#include "common/table/scores/row_watch.h"

/* Adds a file's scores, but does not finish the table. `arm` is NULL, or the arm of every row. */
bool scores_table_add(Text file, const TableOptions *options, const char *arm, ScoreTable *scores,
                      RowWatch *watch, Error *error);

#endif
