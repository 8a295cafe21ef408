/* Feedback as a table: CSV, JSON Lines, or any JSON whose columns are named. */
#ifndef BLINDPICK_FEEDBACK_FEEDBACK_TABLE_H
#define BLINDPICK_FEEDBACK_FEEDBACK_TABLE_H

#include "common/table/cells/tools.h"
#include "common/table/scores/row_watch.h"
#include "common/table/scores/score_cells.h"
#include "server/recommender/feedback/feedback_csv.h"
#include "server/recommender/feedback/feedback_layout.h"

/* What a table's rows have shown, kept until the experiment's goal is known. Start from {0}. */
typedef struct {
    ScoreTable scores;
    RowWatch watch;
} FeedbackDoubts;

typedef struct {
    Table table;
    ToolOptions tool;
    /* private */
    FeedbackDoubts *doubts;
    bool observed;
    const char *only_arm;
    ScoreCells cells;
    size_t round; /* NO_COLUMN, or an empty key, for each that the file lacks */
    TableKey task;
    TableKey arm;
    TableKey group;
    AnswerSet *answers;
    size_t reward;
    size_t answer; /* of answers that are not graded here */
    size_t failed;
    size_t status;
    Buffer ids[3];
} FeedbackTable;

/* `observed` rows have an arm and a task, and no round. A row's answer is added to `answers`.
 * Close it also after a failure. */
bool feedback_table_open(FeedbackTable *source, Text file, const FeedbackLayout *layout,
                         bool observed, FeedbackDoubts *doubts, AnswerSet *answers, Error *error);
void feedback_table_close(FeedbackTable *source);

/* Reads the table's current row. Its reward is NaN where it has none that counts, and its texts
 * last until the next row. The error does not name the line. */
bool feedback_table_read(FeedbackTable *source, ExportedReward *row, Error *error);

/* After the last row. */
bool feedback_table_describe(const FeedbackTable *source, Reading *reading, Error *error);

/* Refuses the rows, or adds to the warnings of `reading`, as for a history. Once they have passed,
 * it does nothing. */
bool feedback_doubts_settle(FeedbackDoubts *doubts, const FeedbackLayout *layout, bool minimizes,
                            Reading *reading, Error *error);
void feedback_doubts_free(FeedbackDoubts *doubts);

#endif
