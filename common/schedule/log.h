/* The schedule: an append-only log, and the state that its entries add up to. The sampler writes it
 * and the recommender keeps a copy. Read the fields freely; change them only through these calls.
 * Arms and tasks are numbered from 0 in order of appearance, rounds and revisions from 1. */
#ifndef BLINDPICK_SCHEDULE_LOG_H
#define BLINDPICK_SCHEDULE_LOG_H

#include "common/base/ids.h"
#include "common/linalg/rows.h"
#include "common/schedule/entry.h"
#include "common/schedule/settings.h"

typedef struct {
    EntryKind kind;
    uint32_t subject; /* the entry's round, or else its arm, or else its place in `raises` */
} EntryIndex;

typedef struct {
    bool retired;
    uint32_t pulls;     /* rounds published and not voided */
    uint32_t max_pulls; /* 0 for no limit */
} ArmState;

typedef struct {
    uint32_t arm;
    uint32_t task;             /* NO_INDEX for none */
    uint32_t previous_of_task; /* the task's round before this one, or 0 */
    bool voided;
    bool starts_request;
} Round;

/* The price that the entry at a revision gave. */
typedef struct {
    uint64_t revision;
    double price;
} PriceEntry;

/* The running mean of per-round kernels. It is no entry: each one replaces the last. */
typedef struct {
    uint64_t revision;
    size_t arm_count; /* the first arms; later ones have been in no kernel */
    uint32_t *counts; /* kernels that each arm was in */
    double *rows;     /* arm_count x dimension; zero where the count is */
} MeanKernel;

typedef struct {
    Settings settings;
    bool stopped;
    ExperimentBudget budget;  /* as it now is: the settings have the first */
    ExperimentBudget *raises; /* what each budget entry made it */
    size_t raise_count;

    uint64_t revision;
    EntryIndex *entries; /* revision r is entries[r - 1] */

    size_t arm_count;
    size_t active_count;
    uint64_t arms_revision; /* of the last entry that added, retired, restored or priced an arm */
    IdTable arm_ids;
    ArmState *arms;
    double *kernel; /* arm_count x log_kernel_width */
    double *prior;  /* arm_count x log_prior_width */
    double *prices; /* each arm's as it now is; NULL unless settings.priced */
    PriceEntry *price_entries;
    size_t price_entry_count;

    size_t round_count;
    size_t voided_count;
    Round *rounds;      /* round n is rounds[n - 1], and likewise in the next two */
    double *round_rows; /* round_count x log_row_width */
    double *duals;      /* round_count x log_dual_width */
    IdTable task_ids;
    uint32_t *last_round_of_task;
    RequestLog requests;
    double *round_prices; /* at which each round was published; NULL unless settings.priced */
    double spent;         /* on the rounds that are not voided */
    double spent_residue; /* what `spent` has lost to rounding */

    MeanKernel mean_kernel;

    struct {
        size_t entries, arms, kernel, prior, rounds, round_rows, duals, tasks;
        size_t prices, price_entries, round_prices, raises;
    } capacity;
} ScheduleLog;

static inline ScheduleLog log_start(const Settings *settings) {
    return (ScheduleLog){.settings = *settings,
                         .budget = {settings->max_rounds, settings->max_spend}};
}

void log_free(ScheduleLog *log);
size_t log_memory(const ScheduleLog *log);

/* Makes room for this many more arms at once. Optional. */
bool log_reserve_arms(ScheduleLog *log, size_t extra, Error *error);

/* Copies the entry in. One that cannot follow the others is refused, with the log unchanged: an arm
 * added twice, a round for a retired arm, a round after the stop. */
bool log_append(ScheduleLog *log, const Entry *entry, Error *error);

/* The entry at 1 <= revision <= log->revision. Valid until the log changes. */
Entry log_entry(const ScheduleLog *log, uint64_t revision);

/* Whether the entry at that revision says the same as `entry`. Where either lacks its request, as
 * in format 1, they are compared without. */
bool log_entry_equals(const ScheduleLog *log, uint64_t revision, const Entry *entry);

/* The task of a round, or the absent text. */
Text log_task_of(const ScheduleLog *log, uint32_t round);

/* The latest round of a task, voided or not, or 0. Follow previous_of_task for the others. */
uint32_t log_last_round_of(const ScheduleLog *log, Text task);

/* Folds one round's kernel (arm_count x dimension; retired arms' rows are ignored) into the mean.
 */
bool log_observe_kernel(ScheduleLog *log, const double *kernel, Error *error);

/* Takes over `mean`'s arrays, and leaves it empty. */
void log_replace_mean_kernel(ScheduleLog *log, MeanKernel *mean);
void mean_kernel_free(MeanKernel *mean);

static inline size_t log_kernel_width(const ScheduleLog *log) {
    return arm_kernel_width(&log->settings);
}

static inline size_t log_row_width(const ScheduleLog *log) {
    return round_kernel_width(&log->settings);
}

static inline size_t log_prior_width(const ScheduleLog *log) {
    return prior_width(&log->settings.prior);
}

/* Columns of an arm's feature row, which the paper's methods treat as its kernel row: the fixed
 * kernel, then with a history 1, the prior mean and the loadings. With a kernel every round it is
 * that kernel alone. 0 means that arms are unrelated. */
static inline size_t log_feature_width(const ScheduleLog *log) {
    return features_width(&log->settings);
}

/* Writes that row. With a kernel every round it is the arm's mean row. */
void log_feature_row(const ScheduleLog *log, uint32_t arm, double *row);

/* Every arm's log_feature_row, retired or not, valid until an arm is added. Where they had to be
 * copied the caller frees *copy; otherwise that is NULL. */
bool rows_of_features(const ScheduleLog *log, Rows *rows, double **copy, Error *error);

/* A round of `random` or `john` carries its dual, A⁺u of the paper's equation 5, over the feature
 * columns. For unrelated arms that is one number, 1 / p(arm). Other schedules have none. */
static inline size_t log_dual_width(const ScheduleLog *log) {
    return entry_row_width(&log->settings, ENTRY_ROUND, ENTRY_ROW_DUAL);
}

#endif
