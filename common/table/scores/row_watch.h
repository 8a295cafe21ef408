/* What the unread columns say of a table with one score a row: that they tell its repeats apart,
 * that some rows are no results, or that it mixes metrics. Start from {0}. */
#ifndef BLINDPICK_SCORES_ROW_WATCH_H
#define BLINDPICK_SCORES_ROW_WATCH_H

#include "common/table/cells/table.h"
#include "common/table/scores/scores.h"

/* All of it is private. */
typedef struct {
    IdTable names;
    struct WatchedColumn *columns;
    size_t column_capacity;
    struct WatchedRow *rows;
    size_t count;
    size_t capacity;
    size_t cells;
    size_t fractions; /* among the scores */
    size_t copied;    /* of those, how many another column has too */
    bool has_classes; /* a score is above 1 */
    Buffer id_columns;
} RowWatch;

/* For each file, once its columns have their uses. */
bool row_watch_start(RowWatch *watch, const Table *table, Error *error);

/* For the row whose score was just added. Rows with the same `trial` are repeats. */
bool row_watch_add(RowWatch *watch, const Table *table, const ScoreTable *scores, uint64_t trial,
                   Error *error);

/* Whether the user has said, of a column, that rows which differ only there are to be averaged. */
bool row_watch_averages(const RowWatch *watch);

typedef enum {
    REPEATS_AVERAGE,  /* in a history */
    REPEATS_CONFLICT, /* in feedback, where the same score twice does no harm */
    REPEATS_REFUSED   /* where an arm has one number */
} RepeatRule;

/* Settles each doubt as leader.h says. */
bool row_watch_check(const RowWatch *watch, ScoreTable *scores, const TableOptions *options,
                     RepeatRule rule, Error *error);

void row_watch_free(RowWatch *watch);

#endif
