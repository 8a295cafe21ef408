/* Finds, by their values, the numbers that may be no scores: a mark for none, cells in other units,
 * and columns unlike the others. Each is settled as leader.h says, and nothing is left out. */
#ifndef BLINDPICK_SCORES_ODD_SCORES_H
#define BLINDPICK_SCORES_ODD_SCORES_H

#include "common/table/scores/scores.h"

bool odd_scores_check(ScoreTable *table, const TableOptions *options, Error *error);

/* Refuses a column whose name has an arrow that points away from the goal. */
bool odd_scores_check_arrow(Text name, const TableOptions *options, Error *error);

#endif
