/* What keeps a fitted prior of use as its history grows, and as it meets another fit. */
#ifndef BLINDPICK_DESIGN_HISTORY_LATER_SCORES_H
#define BLINDPICK_DESIGN_HISTORY_LATER_SCORES_H

#include "common/base/error.h"
#include "common/base/score_table.h"
#include "common/schedule/prior.h"

/* `rows` know the history's first `fitted` scores. The rest move each arm's mean and narrow its
 * error, by the model of prior.h with all else held. A task is as hard as its other scores say. The
 * prior must be from a history, and informative. */
bool prior_add_later_scores(const PriorSummary *summary, const History *history, size_t fitted,
                            double *rows, Error *error);

/* Writes a row of one prior for another, which has a width. Two fits have different factors, so
 * what the arm had of them becomes its own variance. `row` is NULL where `from` has no width. */
void prior_translate_row(const PriorSummary *from, const double *row, const PriorSummary *to,
                         double *translated);

#endif
