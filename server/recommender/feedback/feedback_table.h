/* Feedback as a table: CSV, JSON Lines, or any JSON whose columns are named. */
#ifndef BLINDPICK_FEEDBACK_FEEDBACK_TABLE_H
#define BLINDPICK_FEEDBACK_FEEDBACK_TABLE_H

#include "common/table/scores/score_cells.h"
#include "server/recommender/feedback/feedback_csv.h"

/* A column's NULL name stands for its usual ones, and an empty name for no such column. */
typedef struct {
    const char *round_column;
    const char *task_column;
    const char *arm_column;
    const char *reward_column;
    const char *arm; /* of every row */
    const char *reward_map;
    const char *answer_column;
    const char *gold_column;
    json_t *where; /* COLUMN=VALUE, or an array of such strings */
    Dialect dialect;
} FeedbackLayout;

/* The query parameters that fill a layout, to be listed among a route's own fields. */
// clang-format off
#define FEEDBACK_LAYOUT_FIELDS(layout)                                                             \
    {.name = "round_column", .string = &(layout).round_column},                                    \
    {.name = "task_column", .string = &(layout).task_column},                                      \
    {.name = "arm_column", .string = &(layout).arm_column},                                        \
    {.name = "reward_column", .string = &(layout).reward_column},                                  \
    {.name = "arm", .string = &(layout).arm},                                                      \
    {.name = "reward_map", .string = &(layout).reward_map},                                        \
    {.name = "answer_column", .string = &(layout).answer_column},                                  \
    {.name = "gold_column", .string = &(layout).gold_column},                                      \
    {.name = "where", .value = &(layout).where},                                                   \
    {.name = "separator", .string = &(layout).dialect.separator},                                  \
    {.name = "decimal", .string = &(layout).dialect.decimal}
// clang-format on

/* Whether anything but the dialect is set. */
bool feedback_layout_names_columns(const FeedbackLayout *layout);

typedef struct {
    Table table;
    /* private */
    const char *only_arm;
    ScoreCells cells;
    size_t round; /* NO_COLUMN, or an empty key, for each that the file lacks */
    TableKey task;
    TableKey arm;
    size_t reward;
    size_t failed;
    size_t status;
    Buffer ids[2];
} FeedbackTable;

/* `observed` rows have an arm and a task, and no round. Close it also after a failure. */
bool feedback_table_open(FeedbackTable *source, Text file, const FeedbackLayout *layout,
                         bool observed, Error *error);
void feedback_table_close(FeedbackTable *source);

/* Reads the table's current row. Its reward is NaN where it has none that counts, and its texts
 * last until the next row. The error does not name the line. */
bool feedback_table_read(FeedbackTable *source, ExportedReward *row, Error *error);

/* After the last row: describes the table, and warns where `rewards` do not look like scores. */
bool feedback_table_describe(const FeedbackTable *source, const double *rewards, size_t count,
                             Reading *reading, Error *error);

#endif
