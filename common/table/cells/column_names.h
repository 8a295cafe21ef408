/* What people call their columns. A name only says which column to try for which part. */
#ifndef BLINDPICK_CELLS_COLUMN_NAMES_H
#define BLINDPICK_CELLS_COLUMN_NAMES_H

#include "common/base/text.h"

typedef enum {
    HOLDS_OTHER,
    HOLDS_IDS, /* of arms or of tasks */
    HOLDS_ARMS,
    HOLDS_TASKS,
    HOLDS_SCORES,
    HOLDS_ANSWERS,
    HOLDS_GOLD,
    HOLDS_TOTALS
} ColumnRole;

/* A name in lower case and composed form, without spaces, hyphens and underscores. */
typedef struct {
    char bytes[256];
    size_t size; /* 0 for an empty name, and for one too long to fold */
} FoldedName;

FoldedName column_name_fold(Text name);

/* Whether `name` folds to `folded`. */
bool column_name_matches(Text name, const FoldedName *folded);

ColumnRole column_name_role(Text name);

/* Whether it is no more than a word for a cost or an error, and perhaps a unit: "Price ($)". */
bool column_name_is_of_cost(Text name);

#endif
