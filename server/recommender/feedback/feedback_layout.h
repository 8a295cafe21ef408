/* The options for reading a table of feedback, as a query gives them. */
#ifndef BLINDPICK_FEEDBACK_FEEDBACK_LAYOUT_H
#define BLINDPICK_FEEDBACK_FEEDBACK_LAYOUT_H

#include "common/table/cells/table_options.h"

#include <jansson.h>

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

/* The options borrow from the layout. */
bool feedback_layout_options(const FeedbackLayout *layout, TableOptions *options, Error *error);

/* The reader names its options as a history's. This gives them feedback's names, and returns false.
 */
bool feedback_rename_options(Error *error);

#endif
