/* Scores that have no round: those of --observed, and paid trials whose rounds were drawn in
 * another experiment. They go to the recommender as observations. */
#ifndef BLINDPICK_SCHEDULE_OBSERVED_H
#define BLINDPICK_SCHEDULE_OBSERVED_H

#include "client/run/schedule/plan.h"
#include "common/table/scores/scores.h"

/* Reads the file, if any, and leaves one score for each pair: the mean. Release the table with
 * scores_free, also after a failure. */
bool observed_read(const RunRequest *request, ScoreTable *table, Error *error);

/* Marks the file's pairs in the plan, and says which of its scores cannot count. */
bool observed_mark(const RunRequest *request, const ScoreTable *table, Plan *plan, Error *error);

/* Sends those that the recommender lacks, which the plan must know by now. `count` gains the file's
 * scores that count. */
bool observed_send(RunRequest *request, const State *state, const ScoreTable *table, Plan *plan,
                   size_t *count, Error *error);

#endif
