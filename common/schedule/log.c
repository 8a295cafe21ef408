#include "common/schedule/log.h"

#include "common/base/array.h"
#include "common/base/limits.h"
#include "common/base/memory.h"

static void copy_doubles(double *to, const double *from, size_t count) {
    if (count > 0) {
        memcpy(to, from, count * sizeof *to);
    }
}

void log_feature_row(const ScheduleLog *log, uint32_t arm, double *row) {
    const size_t dimension = log->settings.dimension;
    if (log->settings.kernel == KERNEL_PER_ROUND) {
        for (size_t column = 0; column < dimension; column++) {
            const bool seen = arm < log->mean_kernel.arm_count;
            row[column] = seen ? log->mean_kernel.rows[arm * dimension + column] : 0;
        }
        return;
    }
    if (dimension > 0) {
        copy_doubles(row, log->kernel + arm * dimension, dimension);
    }
    if (log->settings.prior.from_history) {
        const double *const prior = log->prior + arm * log_prior_width(log);
        row[dimension] = 1;
        row[dimension + 1] = prior[PRIOR_MEAN];
        copy_doubles(row + dimension + 2, prior + PRIOR_FIELD_COUNT, log->settings.prior.rank);
    }
}

bool rows_of_features(const ScheduleLog *log, Rows *rows, double **copy, Error *error) {
    *rows = (Rows){log->kernel, log_feature_width(log), log->arm_count, NULL};
    *copy = NULL;
    if (rows->width == log_kernel_width(log)) {
        return true;
    }
    *copy = memory_new(rows->count * rows->width, sizeof **copy, error);
    if (*copy == NULL) {
        return false;
    }
    for (uint32_t arm = 0; arm < rows->count; arm++) {
        log_feature_row(log, arm, *copy + arm * rows->width);
    }
    rows->data = *copy;
    return true;
}

bool log_reserve_arms(ScheduleLog *log, size_t extra, Error *error) {
    const size_t count = log->arm_count + extra;
    if (count > LIMIT_ARMS) {
        return FAIL(error, ERROR_OVER_LIMIT, "an experiment has at most %zu arms", LIMIT_ARMS);
    }
    const size_t cell_limit =
        log->settings.kernel == KERNEL_PER_ROUND ? LIMIT_ROUND_KERNEL_CELLS : LIMIT_KERNEL_CELLS;
    if (count * log->settings.dimension > cell_limit) {
        return FAIL(error, ERROR_OVER_LIMIT,
                    "%zu arms of dimension %zu are over the %zu cells "
                    "that this kind of kernel may have",
                    count, log->settings.dimension, cell_limit);
    }
    return ARRAY_RESERVE(log->arms, log->capacity.arms, count, error) &&
           (!log->settings.priced ||
            ARRAY_RESERVE(log->prices, log->capacity.prices, count, error)) &&
           ARRAY_RESERVE(log->kernel, log->capacity.kernel, count * log_kernel_width(log), error) &&
           ARRAY_RESERVE(log->prior, log->capacity.prior, count * log_prior_width(log), error);
}

static const double *row_at(const double *rows, size_t index, size_t width) {
    return width == 0 ? NULL : rows + index * width;
}

static void store_row(double *rows, size_t index, const double *row, size_t width) {
    if (width > 0) {
        memcpy(rows + index * width, row, width * sizeof *row);
    }
}

static bool add_arm(ScheduleLog *log, const Entry *entry, Error *error) {
    uint32_t arm = 0;
    if (!log_reserve_arms(log, 1, error) || !ids_intern(&log->arm_ids, entry->id, &arm, error)) {
        return false;
    }
    if (arm != log->arm_count) {
        return FAIL(error, ERROR_ARM_EXISTS, "there is already an arm '%.*s'",
                    TEXT_ARGS(entry->id));
    }
    log->arms[arm] = (ArmState){.max_pulls = log->settings.capped ? entry->max_pulls : 0};
    if (log->settings.priced) {
        log->prices[arm] = entry->price;
    }
    store_row(log->kernel, arm, entry->kernel, log_kernel_width(log));
    store_row(log->prior, arm, entry->prior, log_prior_width(log));
    log->arm_count++;
    log->active_count++;
    return true;
}

static bool check_arm(const ScheduleLog *log, uint32_t arm, bool retired, Error *error) {
    if (arm >= log->arm_count) {
        return FAIL(error, ERROR_INVALID, "there is no such arm");
    }
    return log->arms[arm].retired == retired ||
           FAIL(error, ERROR_INVALID, "arm '%s' is %s", ids_get(&log->arm_ids, arm).data,
                retired ? "not retired" : "retired");
}

static bool set_retired(ScheduleLog *log, uint32_t arm, bool retired, Error *error) {
    if (!check_arm(log, arm, !retired, error)) {
        return false;
    }
    log->arms[arm].retired = retired;
    log->active_count = retired ? log->active_count - 1 : log->active_count + 1;
    return true;
}

static bool set_price(ScheduleLog *log, const Entry *entry, Error *error) {
    if (!log->settings.priced || entry->arm >= log->arm_count) {
        return FAIL(error, ERROR_INVALID,
                    log->settings.priced ? "there is no such arm" : "the experiment has no prices");
    }
    log->prices[entry->arm] = entry->price;
    return true;
}

/* Knuth's two-sum, so that millions of small prices add up as they do on paper. */
static void add_to_spent(ScheduleLog *log, double price) {
    const double sum = log->spent + price;
    const double added = sum - log->spent;
    const double lost = (log->spent - (sum - added)) + (price - added) + log->spent_residue;
    log->spent = sum + lost;
    log->spent_residue = lost - (log->spent - sum);
    if (log->round_count == log->voided_count) {
        log->spent = log->spent_residue = 0;
    }
}

static bool add_round(ScheduleLog *log, const Entry *entry, Error *error) {
    const size_t index = log->round_count;
    const size_t known_tasks = log->task_ids.count;
    if (index == LIMIT_ROUNDS) {
        return FAIL(error, ERROR_OVER_LIMIT, "an experiment has at most %zu rounds", LIMIT_ROUNDS);
    }
    const uint32_t number = (uint32_t)index + 1;
    const bool priced = log->settings.priced;
    Round round = {
        .arm = entry->arm, .task = NO_INDEX, .starts_request = entry->request.method > 0};
    if (!check_arm(log, entry->arm, false, error) ||
        (round.starts_request &&
         !requests_admit(&log->requests, &entry->request, number, log->arm_count, error)) ||
        (priced && !ARRAY_RESERVE(log->round_prices, log->capacity.round_prices, number, error)) ||
        !ARRAY_RESERVE(log->rounds, log->capacity.rounds, index + 1, error) ||
        !ARRAY_RESERVE(log->round_rows, log->capacity.round_rows, (index + 1) * log_row_width(log),
                       error) ||
        !ARRAY_RESERVE(log->duals, log->capacity.duals, (index + 1) * log_dual_width(log), error)) {
        return false;
    }
    if (entry->id.data != NULL) {
        if (!ARRAY_RESERVE(log->last_round_of_task, log->capacity.tasks, known_tasks + 1, error) ||
            !ids_intern(&log->task_ids, entry->id, &round.task, error)) {
            return false;
        }
        round.previous_of_task = round.task < known_tasks ? log->last_round_of_task[round.task] : 0;
        log->last_round_of_task[round.task] = number;
    }
    log->rounds[index] = round;
    store_row(log->round_rows, index, entry->kernel, log_row_width(log));
    store_row(log->duals, index, entry->dual, log_dual_width(log));
    log->arms[entry->arm].pulls++;
    log->round_count++;
    if (round.starts_request) {
        requests_add(&log->requests, &entry->request, number, log->arm_count);
    }
    if (priced) {
        log->round_prices[index] = log->prices[entry->arm];
        add_to_spent(log, log->round_prices[index]);
    }
    return true;
}

static bool void_round(ScheduleLog *log, const Entry *entry, Error *error) {
    const uint32_t number = entry->round;
    if (number == 0 || number > log->round_count || log->rounds[number - 1].voided) {
        return FAIL(error, ERROR_INVALID, "round %u is not there to be voided", number);
    }
    Round *const round = &log->rounds[number - 1];
    round->voided = true;
    log->arms[round->arm].pulls--;
    log->voided_count++;
    if (log->settings.priced) {
        add_to_spent(log, -log->round_prices[number - 1]);
    }
    return true;
}

static bool retire_arm(ScheduleLog *log, const Entry *entry, Error *error) {
    return set_retired(log, entry->arm, true, error);
}

static bool restore_arm(ScheduleLog *log, const Entry *entry, Error *error) {
    return set_retired(log, entry->arm, false, error);
}

static bool stop(ScheduleLog *log, const Entry *entry, Error *error) {
    (void)entry, (void)error;
    log->stopped = true;
    return true;
}

static bool check_raised(const char *name, double old, double raised, Error *error) {
    if (old == 0) {
        return raised == 0 ||
               FAIL(error, ERROR_INVALID, "the experiment has no '%s' to raise", name);
    }
    return raised >= old ||
           FAIL(error, ERROR_INVALID, "'%s' is %.15g, and can only be raised", name, old);
}

static bool raise_budget(ScheduleLog *log, const Entry *entry, Error *error) {
    const ExperimentBudget *const old = &log->budget;
    const ExperimentBudget *const raised = &entry->budget;
    if (!check_raised("max_rounds", (double)old->max_rounds, (double)raised->max_rounds, error) ||
        !check_raised("max_spend", old->max_spend, raised->max_spend, error) ||
        !ARRAY_RESERVE(log->raises, log->capacity.raises, log->raise_count + 1, error)) {
        return false;
    }
    log->budget = log->raises[log->raise_count++] = *raised;
    return true;
}

static void recall_arm(const ScheduleLog *log, Entry *entry) {
    entry->id = ids_get(&log->arm_ids, entry->arm);
    entry->kernel = row_at(log->kernel, entry->arm, log_kernel_width(log));
    entry->prior = row_at(log->prior, entry->arm, log_prior_width(log));
    entry->max_pulls = log->arms[entry->arm].max_pulls;
}

static void recall_round(const ScheduleLog *log, Entry *entry) {
    entry->arm = log->rounds[entry->round - 1].arm;
    entry->id = log_task_of(log, entry->round);
    entry->kernel = row_at(log->round_rows, entry->round - 1, log_row_width(log));
    entry->dual = row_at(log->duals, entry->round - 1, log_dual_width(log));
    if (log->rounds[entry->round - 1].starts_request) {
        entry->request = requests_find(&log->requests, entry->round, &(uint32_t){0});
    }
}

/* What each kind of entry does to the log. */
static const struct {
    /* Changes the log's state, or refuses and leaves it as it was. */
    bool (*apply)(ScheduleLog *log, const Entry *entry, Error *error);
    /* Given the entry's round, or else its arm, fills in the rest. NULL where there is no more. */
    void (*recall)(const ScheduleLog *log, Entry *entry);
} EFFECTS[] = {
    [ENTRY_ARM] = {add_arm, recall_arm},   [ENTRY_RETIRE] = {retire_arm, NULL},
    [ENTRY_RESTORE] = {restore_arm, NULL}, [ENTRY_ROUND] = {add_round, recall_round},
    [ENTRY_VOID] = {void_round, NULL},     [ENTRY_STOP] = {stop, NULL},
    [ENTRY_PRICE] = {set_price, NULL},     [ENTRY_BUDGET] = {raise_budget, NULL},
};

_Static_assert(COUNT_OF(EFFECTS) == ENTRY_KIND_COUNT, "every kind has an effect");

static uint32_t subject_of(const ScheduleLog *log, const Entry *applied) {
    const EntryType *const type = &ENTRY_TYPES[applied->kind];
    if (type->round != MENTION_NONE) {
        return type->round == MENTION_NEW ? (uint32_t)log->round_count : applied->round;
    }
    if (type->arm != MENTION_NONE) {
        return type->arm == MENTION_NEW ? (uint32_t)log->arm_count - 1 : applied->arm;
    }
    return type->has_budget ? (uint32_t)log->raise_count - 1 : 0;
}

static bool admit_price(ScheduleLog *log, double price, Error *error) {
    if (!(price >= LEAST_PRICE && price <= LIMIT_MAGNITUDE)) {
        return FAIL(error, ERROR_INVALID, "a price must be from %g to %g", LEAST_PRICE,
                    LIMIT_MAGNITUDE);
    }
    return ARRAY_RESERVE(log->price_entries, log->capacity.price_entries,
                         log->price_entry_count + 1, error);
}

bool log_append(ScheduleLog *log, const Entry *entry, Error *error) {
    const EntryType *const type = &ENTRY_TYPES[entry->kind];
    if (log->stopped && type->refused_after_stop) {
        return FAIL(error, ERROR_STOPPED, "the experiment has been stopped");
    }
    const bool has_price = entry_has_price(&log->settings, entry->kind);
    if (!ARRAY_RESERVE(log->entries, log->capacity.entries, log->revision + 1, error) ||
        (has_price && !admit_price(log, entry->price, error)) ||
        !EFFECTS[entry->kind].apply(log, entry, error)) {
        return false;
    }
    log->entries[log->revision++] = (EntryIndex){entry->kind, subject_of(log, entry)};
    if (has_price) {
        log->price_entries[log->price_entry_count++] = (PriceEntry){log->revision, entry->price};
    }
    if (type->changes_arms) {
        log->arms_revision = log->revision;
    }
    return true;
}

static int by_revision(const void *revision, const void *item) {
    const uint64_t a = *(const uint64_t *)revision;
    const uint64_t b = ((const PriceEntry *)item)->revision;
    return (a > b) - (a < b);
}

static double price_at(const ScheduleLog *log, uint64_t revision) {
    const PriceEntry *const found =
        bsearch(&revision, log->price_entries, log->price_entry_count, sizeof *found, by_revision);
    return found == NULL ? 0 : found->price;
}

Entry log_entry(const ScheduleLog *log, uint64_t revision) {
    const EntryIndex index = log->entries[revision - 1];
    const EntryType *const type = &ENTRY_TYPES[index.kind];
    Entry entry = {.kind = index.kind};
    if (type->round != MENTION_NONE) {
        entry.round = index.subject;
    } else if (type->has_budget) {
        entry.budget = log->raises[index.subject];
    } else {
        entry.arm = index.subject;
    }
    if (EFFECTS[index.kind].recall != NULL) {
        EFFECTS[index.kind].recall(log, &entry);
    }
    entry.price = entry_has_price(&log->settings, index.kind) ? price_at(log, revision) : 0;
    return entry;
}

static bool rows_equal(const double *a, const double *b, size_t width) {
    for (size_t column = 0; column < width; column++) {
        if (a[column] != b[column]) {
            return false;
        }
    }
    return true;
}

bool log_entry_equals(const ScheduleLog *log, uint64_t revision, const Entry *entry) {
    const Entry stored = log_entry(log, revision);
    bool same = stored.kind == entry->kind && stored.arm == entry->arm &&
                stored.round == entry->round && text_equal(stored.id, entry->id) &&
                stored.price == entry->price && stored.max_pulls == entry->max_pulls &&
                stored.budget.max_rounds == entry->budget.max_rounds &&
                stored.budget.max_spend == entry->budget.max_spend &&
                (stored.request.method == 0 || entry->request.method == 0 ||
                 logged_requests_equal(&stored.request, &entry->request));
    for (EntryRow row = 0; same && row < ENTRY_ROW_COUNT; row++) {
        same = rows_equal(entry_row(&stored, row), entry_row(entry, row),
                          entry_row_width(&log->settings, stored.kind, row));
    }
    return same;
}

Text log_task_of(const ScheduleLog *log, uint32_t round) {
    const uint32_t task = log->rounds[round - 1].task;
    return task == NO_INDEX ? text_of(NULL) : ids_get(&log->task_ids, task);
}

uint32_t log_last_round_of(const ScheduleLog *log, Text task) {
    const uint32_t index = ids_find(&log->task_ids, task);
    return index == NO_INDEX ? 0 : log->last_round_of_task[index];
}

static bool cover_every_arm(ScheduleLog *log, Error *error) {
    const MeanKernel *const old = &log->mean_kernel;
    if (old->arm_count == log->arm_count) {
        return true;
    }
    const size_t dimension = log->settings.dimension;
    MeanKernel grown = {
        .arm_count = log->arm_count,
        .counts = memory_new(log->arm_count, sizeof(uint32_t), error),
        .rows = memory_new(log->arm_count * dimension, sizeof(double), error),
    };
    if (grown.counts == NULL || grown.rows == NULL) {
        mean_kernel_free(&grown);
        return false;
    }
    for (size_t arm = 0; arm < old->arm_count; arm++) {
        grown.counts[arm] = old->counts[arm];
    }
    copy_doubles(grown.rows, old->rows, old->arm_count * dimension);
    log_replace_mean_kernel(log, &grown);
    return true;
}

bool log_observe_kernel(ScheduleLog *log, const double *kernel, Error *error) {
    if (!cover_every_arm(log, error)) {
        return false;
    }
    MeanKernel *const mean = &log->mean_kernel;
    const size_t dimension = log->settings.dimension;
    for (size_t arm = 0; arm < mean->arm_count; arm++) {
        if (log->arms[arm].retired) {
            continue;
        }
        const double count = ++mean->counts[arm];
        for (size_t cell = arm * dimension; cell < (arm + 1) * dimension; cell++) {
            mean->rows[cell] += (kernel[cell] - mean->rows[cell]) / count;
        }
    }
    mean->revision = log->revision;
    return true;
}

void log_replace_mean_kernel(ScheduleLog *log, MeanKernel *mean) {
    mean_kernel_free(&log->mean_kernel);
    log->mean_kernel = *mean;
    *mean = (MeanKernel){0};
}

void mean_kernel_free(MeanKernel *mean) {
    free(mean->counts);
    free(mean->rows);
    *mean = (MeanKernel){0};
}

/* By count: room that an array has not grown into is not resident. */
size_t log_memory(const ScheduleLog *log) {
    const size_t price = log->settings.priced ? 1 : 0;
    const size_t doubles = log->arm_count * (log_kernel_width(log) + log_prior_width(log) + price) +
                           log->round_count * (log_row_width(log) + log_dual_width(log) + price) +
                           log->mean_kernel.arm_count * log->settings.dimension;
    return doubles * sizeof(double) + log->revision * sizeof(EntryIndex) +
           log->arm_count * sizeof(ArmState) + log->round_count * sizeof(Round) +
           log->task_ids.count * sizeof(uint32_t) + ids_memory(&log->arm_ids) +
           ids_memory(&log->task_ids) + requests_memory(&log->requests) +
           log->price_entry_count * sizeof(PriceEntry) + log->raise_count * sizeof *log->raises;
}

void log_free(ScheduleLog *log) {
    free(log->entries);
    free(log->raises);
    ids_free(&log->arm_ids);
    free(log->arms);
    free(log->kernel);
    free(log->prior);
    free(log->prices);
    free(log->price_entries);
    free(log->round_prices);
    requests_free(&log->requests);
    free(log->rounds);
    free(log->round_rows);
    free(log->duals);
    ids_free(&log->task_ids);
    free(log->last_round_of_task);
    mean_kernel_free(&log->mean_kernel);
    *log = (ScheduleLog){0};
}
