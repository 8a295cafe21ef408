/* The command-line options that say how to read a table. Each is named like its form field or query
 * parameter, with hyphens, so a group can be walked to make a request.
 *
 *     TableFlags history;
 *     const OptionGroup groups[] = {table_flags_group(&history, "history-")};
 */
#ifndef BLINDPICK_TERMINAL_TABLE_FLAGS_H
#define BLINDPICK_TERMINAL_TABLE_FLAGS_H

#include "client/terminal/options.h"
#include "common/table/cells/table_options.h"

/* It points into itself: do not copy it. */
typedef struct {
    TableOptions values; /* after parsing; they borrow from the command line */
    Option options[TABLE_OPTION_COUNT];
} TableFlags;

/* Each starts `flags` afresh, and returns a group that borrows it. `prefix` may be NULL. The first
 * is for scores, and the others leave out the options that do not apply to their kind of file. */
OptionGroup table_flags_group(TableFlags *flags, const char *prefix);
OptionGroup table_flags_kernel_group(TableFlags *flags, const char *prefix);
OptionGroup table_flags_prior_mean_group(TableFlags *flags, const char *prefix);
OptionGroup table_flags_amount_group(TableFlags *flags, const char *prefix);

/* The same for a file of feedback, which only the recommender reads. */
typedef struct {
    const char *strings[8];
    const char *tool;
    OptionList where;
    OptionList drop;
    OptionList keep;
    Dialect dialect;
    Option options[14];
} FeedbackFlags;

OptionGroup feedback_flags_group(FeedbackFlags *flags, const char *title);

#endif
