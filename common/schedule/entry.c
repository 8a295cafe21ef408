#include "common/schedule/entry.h"

#include "common/base/memory.h"

size_t features_width(const Settings *settings) {
    const bool has_loadings = settings->prior.from_history && settings->kernel != KERNEL_PER_ROUND;
    return settings->dimension + (has_loadings ? 2 + settings->prior.rank : 0);
}

static size_t arm_prior_width(const Settings *settings) {
    return prior_width(&settings->prior);
}

static size_t round_dual_width(const Settings *settings) {
    if (settings->schedule != SCHEDULE_RANDOM && settings->schedule != SCHEDULE_JOHN) {
        return 0;
    }
    const size_t width = features_width(settings);
    return width == 0 ? 1 : width;
}

const EntryType ENTRY_TYPES[] = {
    [ENTRY_ARM] =
        {"arm", .arm = MENTION_NEW, .has_price = true, .has_max_pulls = true,
         .row_widths = {[ENTRY_ROW_KERNEL] = arm_kernel_width, [ENTRY_ROW_PRIOR] = arm_prior_width},
         .changes_arms = true},
    [ENTRY_RETIRE] = {"retire", .arm = MENTION_KNOWN, .changes_arms = true},
    [ENTRY_RESTORE] = {"restore", .arm = MENTION_KNOWN, .changes_arms = true},
    [ENTRY_ROUND] =
        {"round", .arm = MENTION_KNOWN, .round = MENTION_NEW, .has_task = true,
         .row_widths =
             {[ENTRY_ROW_KERNEL] = round_kernel_width, [ENTRY_ROW_DUAL] = round_dual_width},
         .refused_after_stop = true},
    [ENTRY_VOID] = {"void", .round = MENTION_KNOWN},
    [ENTRY_STOP] = {"stop", .refused_after_stop = true},
    [ENTRY_PRICE] = {"price", .arm = MENTION_KNOWN, .has_price = true, .changes_arms = true},
    [ENTRY_BUDGET] = {"budget", .has_budget = true, .refused_after_stop = true},
};

const EntryRowType ENTRY_ROW_TYPES[] = {
    [ENTRY_ROW_KERNEL] = {"kernel", offsetof(Entry, kernel)},
    [ENTRY_ROW_PRIOR] = {"prior", offsetof(Entry, prior)},
    [ENTRY_ROW_DUAL] = {"dual", offsetof(Entry, dual)},
};

_Static_assert(COUNT_OF(ENTRY_TYPES) == ENTRY_KIND_COUNT, "every kind is described");
_Static_assert(COUNT_OF(ENTRY_ROW_TYPES) == ENTRY_ROW_COUNT, "every row is described");

bool entry_has_price(const Settings *settings, EntryKind kind) {
    return ENTRY_TYPES[kind].has_price && settings->priced;
}

bool entry_has_max_pulls(const Settings *settings, EntryKind kind) {
    return ENTRY_TYPES[kind].has_max_pulls && settings->capped;
}

size_t entry_row_width(const Settings *settings, EntryKind kind, EntryRow row) {
    const EntryType *const type = &ENTRY_TYPES[kind];
    return type->row_widths[row] == NULL ? 0 : type->row_widths[row](settings);
}

size_t entry_value_count(const Settings *settings, EntryKind kind) {
    size_t count = 0;
    for (EntryRow row = 0; row < ENTRY_ROW_COUNT; row++) {
        count += entry_row_width(settings, kind, row);
    }
    return count;
}

const double *entry_row(const Entry *entry, EntryRow row) {
    return *(const double *const *)((const char *)entry + ENTRY_ROW_TYPES[row].offset);
}

void entry_point_rows(const Settings *settings, Entry *entry, const double *values) {
    for (EntryRow row = 0; row < ENTRY_ROW_COUNT; row++) {
        *(const double **)((char *)entry + ENTRY_ROW_TYPES[row].offset) = values;
        values += entry_row_width(settings, entry->kind, row);
    }
}
