/* Scores that have no round: those of --observed, and paid trials whose rounds were drawn in
 * another experiment. They go to the recommender as observations. */
#ifndef BLINDPICK_SCHEDULE_OBSERVED_H
#define BLINDPICK_SCHEDULE_OBSERVED_H

#include "client/run/schedule/plan.h"
#include "common/table/scores/scores.h"

/* Reads the file, if any. Several scores of a pair become their mean, but for --repeat. Release the
 * table with scores_free, also after a failure. */
bool observed_read(const RunRequest *request, ScoreTable *table, Error *error);

/* Marks the file's pairs in the plan, and says which of its scores cannot count. */
bool observed_mark(const RunRequest *request, const ScoreTable *table, Plan *plan, Error *error);

/* Brings the recommender's observations into line with the file and the journal: it retracts those
 * that an earlier sitting sent and that are gone, and leaves alone those that others gave it. The
 * plan must know the recommender's scores by now. `count` gains the file's scores that count. */
bool observed_send(RunRequest *request, const State *state, const ScoreTable *table, Plan *plan,
                   size_t *count, Error *error);

#endif
