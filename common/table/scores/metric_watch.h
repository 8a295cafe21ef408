/* Notices a long table that holds several metrics in its one column of scores. The sign of it is
 * an unused column whose few values tell apart the rows of one arm and task. Start from {0}. */
#ifndef BLINDPICK_SCORES_METRIC_WATCH_H
#define BLINDPICK_SCORES_METRIC_WATCH_H

#include "common/table/cells/table.h"
#include "common/table/scores/scores.h"

typedef struct {
    struct WatchedColumn *columns;
    size_t count;
    size_t rows;
} MetricWatch;

/* Call it for each row that has a score, once the table's columns have their uses. */
bool metric_watch_row(MetricWatch *watch, const Table *table, double score, Error *error);

/* After the last row: refuses the table, or warns in its reading, or finds nothing. */
bool metric_watch_judge(const MetricWatch *watch, const Table *table, ScoreTable *scores,
                        Error *error);

void metric_watch_free(MetricWatch *watch);

#endif
