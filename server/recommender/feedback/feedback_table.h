/* Feedback as a table: CSV, JSON Lines, or any JSON whose columns are named. */
#ifndef BLINDPICK_FEEDBACK_FEEDBACK_TABLE_H
#define BLINDPICK_FEEDBACK_FEEDBACK_TABLE_H

#include "common/table/cells/tools.h"
#include "common/table/scores/row_watch.h"
#include "common/table/scores/score_cells.h"
#include "server/recommender/feedback/feedback_csv.h"

/* A column's NULL name stands for its usual ones, and an empty name for no such column. */
typedef struct {
    const char *round_column;
    const char *task_column;
    const char *arm_column;
    const char *group_column;
    const char *reward_column;
    const char *arm; /* of every row */
    const char *reward_map;
    const char *answer_column;
    const char *gold_column;
    const char *tool;
    json_t *where; /* each of these three is a string, or an array of them */
    json_t *drop;
    json_t *keep;
    Dialect dialect;
} FeedbackLayout;

/* The query parameters that fill a layout, to be listed among a route's own fields. */
// clang-format off
#define FEEDBACK_LAYOUT_FIELDS(layout)                                                             \
    {.name = "round_column", .string = &(layout).round_column},                                    \
    {.name = "task_column", .string = &(layout).task_column},                                      \
    {.name = "arm_column", .string = &(layout).arm_column},                                        \
    {.name = "group_column", .string = &(layout).group_column},                                    \
    {.name = "reward_column", .string = &(layout).reward_column},                                  \
    {.name = "arm", .string = &(layout).arm},                                                      \
    {.name = "reward_map", .string = &(layout).reward_map},                                        \
    {.name = "answer_column", .string = &(layout).answer_column},                                  \
    {.name = "gold_column", .string = &(layout).gold_column},                                      \
    {.name = "tool", .string = &(layout).tool},                                                    \
    {.name = "drop", .value = &(layout).drop},                                                     \
    {.name = "keep", .value = &(layout).keep},                                                     \
    {.name = "where", .value = &(layout).where},                                                   \
    {.name = "separator", .string = &(layout).dialect.separator},                                  \
    {.name = "decimal", .string = &(layout).dialect.decimal}
// clang-format on

/* Whether anything but the dialect is set. */
bool feedback_layout_names_columns(const FeedbackLayout *layout);

/* Sets the table option `name` from a query's string, or array of them. */
bool feedback_read_list(const char *name, const json_t *given, TableOptions *options, Error *error);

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

/* The reader names its options as a history's. This gives them feedback's names, and returns false.
 */
bool feedback_rename_options(Error *error);

#endif
