/* Finds the numbers in a table of scores that are not scores: totals, ranks, sizes, a constant, and
 * cells in other units. Tasks on different scales are legitimate, so a table is refused only where
 * a name and its values agree, or a column counts the rows. Any other doubt is a warning. */
#ifndef BLINDPICK_SCORES_SCORE_CHECKS_H
#define BLINDPICK_SCORES_SCORE_CHECKS_H

#include "common/table/scores/scores.h"

/* Warnings go to the table's reading. What a program built, as .npy or as JSON that is no table,
 * gets a warning in place of each refusal. Adds to `sizes`, unless that is NULL, the columns that
 * are all but certainly sizes or costs. They borrow from the table. */
bool score_checks_run(ScoreTable *table, OptionList *sizes, Error *error);

#endif
