/* The rows of an export, pinned as of one moment: the rounds' rewards in order, the held ones that
 * are not joined, and the observations. Only what can change is copied. The ids, which are most of
 * an export, never change, and are looked up when a row is written, as its group is. Start from
 * {0}. */
#ifndef BLINDPICK_FEEDBACK_EXPORT_ROWS_H
#define BLINDPICK_FEEDBACK_EXPORT_ROWS_H

#include "server/recommender/experiment.h"
#include "server/recommender/feedback/feedback_csv.h"

/* A cursor up to here is a round. Past it, it counts held rewards, and then observations. */
#define HELD_CURSORS UINT64_C(1000000000)
#define OBSERVED_CURSORS UINT64_C(10000000000)

typedef struct {
    uint64_t after; /* a cursor */
    uint64_t limit;
    uint64_t round; /* the one to keep, or 0 */
    Text task;      /* the one to keep, or the absent text */
    Text arm;       /* likewise */
    bool has_status;
    unsigned status; /* the one to keep, a FeedbackStatus */
} ExportFilter;

typedef struct {
    size_t count;
    uint64_t next; /* the last row's cursor if the limit left more behind it, and else 0 */
    bool has_failures;
    bool has_answers;
    bool has_groups;
    /* private */
    struct PinnedRow *rows;
    size_t capacity;
    IdTable reasons;
} ExportRows;

bool export_rows_pin(ExportRows *rows, const RecommenderState *experiment,
                     const ExportFilter *filter, Error *error);

/* From that state or any later one, from which it borrows. It fails where the experiment under the
 * name is no longer the one that was pinned. */
bool export_rows_get(const ExportRows *rows, size_t index, const RecommenderState *experiment,
                     ExportedReward *reward, Error *error);

size_t export_rows_memory(const ExportRows *rows);
void export_rows_free(ExportRows *rows);

/* The row at a cursor as it stands now, without pinning. It may borrow from `doubt`. */
ExportedReward export_row_now(const RecommenderState *experiment, uint64_t cursor, Error *doubt);

#endif
