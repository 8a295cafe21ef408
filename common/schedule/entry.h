/* The entries of the schedule log. Each kind is described once, in ENTRY_TYPES, which the log, the
 * schedule document and the stored records all follow. */
#ifndef BLINDPICK_SCHEDULE_ENTRY_H
#define BLINDPICK_SCHEDULE_ENTRY_H

#include "common/base/error.h"
#include "common/base/limits.h"
#include "common/base/text.h"
#include "common/schedule/prior.h"
#include "common/schedule/requests.h"
#include "common/schedule/settings.h"

#include <stdint.h>

/* Stored by number: add at the end only. */
typedef enum {
    ENTRY_ARM,
    ENTRY_RETIRE,
    ENTRY_RESTORE,
    ENTRY_ROUND,
    ENTRY_VOID,
    ENTRY_STOP,
    ENTRY_PRICE,
    ENTRY_BUDGET,
    ENTRY_KIND_COUNT
} EntryKind;

/* Each is 0 where there is no such limit. */
typedef struct {
    uint64_t max_rounds;
    double max_spend;
} ExperimentBudget;

/* One entry in full. It borrows what it points to. Members that its kind lacks are 0 or NULL. */
typedef struct {
    EntryKind kind;
    uint32_t arm;         /* a new arm's number is filled in by log_entry */
    uint32_t round;       /* likewise */
    Text id;              /* a new arm's; or the task's, which may be absent */
    const double *kernel; /* in a round, its arm's row of that round's kernel */
    const double *prior;
    const double *dual;
    double price;            /* the arm's from now on, where the experiment is priced */
    uint32_t max_pulls;      /* a new arm's, where the experiment is capped; 0 for no limit */
    ExperimentBudget budget; /* from now on */
    LoggedRequest request;   /* with the first round of each */
} Entry;

/* The rows of numbers that an entry may have. Stored in this order: add at the end only. */
typedef enum {
    ENTRY_ROW_KERNEL,
    ENTRY_ROW_PRIOR,
    ENTRY_ROW_DUAL,
    ENTRY_ROW_COUNT
} EntryRow;

typedef struct {
    const char *name; /* in the schedule document */
    size_t offset;    /* of its pointer in Entry */
} EntryRowType;

extern const EntryRowType ENTRY_ROW_TYPES[];

/* Bounds the numbers in all rows of one entry together. */
#define ENTRY_MOST_VALUES (2 * (LIMIT_DIMENSION + PRIOR_FIELD_COUNT + PRIOR_MAX_RANK + 2))

/* So that what is divided by a price stays finite. */
#define LEAST_PRICE 1e-100

/* How an entry mentions an arm or a round. */
typedef enum {
    MENTION_NONE,
    MENTION_NEW,  /* it adds one, and the log gives the number */
    MENTION_KNOWN /* one that the log has */
} EntryMention;

typedef struct {
    const char *name; /* its "type" in the schedule document */
    EntryMention arm;
    EntryMention round;
    bool has_task;
    bool has_price;     /* where the experiment is priced */
    bool has_max_pulls; /* where it is capped */
    bool has_budget;
    size_t (*row_widths[ENTRY_ROW_COUNT])(const Settings *settings); /* NULL for no such row */
    bool changes_arms; /* so that a design must be planned again */
    bool refused_after_stop;
} EntryType;

extern const EntryType ENTRY_TYPES[]; /* by EntryKind */

/* Whether entries of that kind have the member under these settings. */
bool entry_has_price(const Settings *settings, EntryKind kind);
bool entry_has_max_pulls(const Settings *settings, EntryKind kind);

/* How many numbers that row has in entries of that kind, and how many all rows have. */
size_t entry_row_width(const Settings *settings, EntryKind kind, EntryRow row);
size_t entry_value_count(const Settings *settings, EntryKind kind);

static inline size_t arm_kernel_width(const Settings *settings) {
    return settings->kernel == KERNEL_FIXED ? settings->dimension : 0;
}

static inline size_t round_kernel_width(const Settings *settings) {
    return settings->kernel == KERNEL_PER_ROUND ? settings->dimension : 0;
}

/* Columns of an arm's feature row: see log_feature_width. A round's dual has as many. */
size_t features_width(const Settings *settings);

const double *entry_row(const Entry *entry, EntryRow row);

/* Points the entry's rows into `values`, which holds them one after another. */
void entry_point_rows(const Settings *settings, Entry *entry, const double *values);

#endif
