/* What people call their columns. */
#ifndef BLINDPICK_CELLS_COLUMN_NAMES_H
#define BLINDPICK_CELLS_COLUMN_NAMES_H

#include "common/base/text.h"

typedef enum {
    HOLDS_OTHER,
    HOLDS_IDS, /* of arms or of tasks */
    HOLDS_ARMS,
    HOLDS_TASKS,
    HOLDS_SCORES,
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

/* What a name suggests of the numbers under it. */
typedef enum {
    HINT_RANK, /* or a row's number */
    HINT_TOTAL,
    HINT_NO_SCORE, /* a size, a cost, a date or a standard error */
    HINT_AMOUNT,   /* such as count and time, which also turn up in the names of benchmarks */
    HINT_METRIC    /* the column says which metric a row holds */
} ColumnHint;

typedef enum {
    FITS_NOT,
    FITS_A_WORD,
    FITS_LAST_WORD, /* which says what the thing is: model size, but not date understanding */
    FITS_WHOLE      /* the name has no other word, units such as B and ms aside */
} NameFit;

NameFit column_name_hints(Text name, ColumnHint hint);

#endif
