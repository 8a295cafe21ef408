#include "common/documents/schedule_document.h"
#include "common/documents/settings_json.h"
#include "common/schedule/budget.h"

#include <math.h>

void schedule_write_status(JsonWriter *json, const char *name, const char *id,
                           const ScheduleLog *log) {
    json_put_string(json, "name", name);
    json_put_string(json, "id", id[0] == '\0' ? NULL : id);
    json_put_count(json, "revision", log->revision);
    json_put_count(json, "arms", log->arm_count);
    json_put_count(json, "active_arms", log->active_count);
    json_put_count(json, "rounds", log->round_count);
    json_put_count(json, "voided", log->voided_count);
    json_put_flag(json, "stopped", log->stopped);
    json_put_rounded(json, "spent", log->settings.priced ? log->spent : NAN);
    json_put_flag(json, "budget_spent", budget_is_spent(log));
    Settings now = log->settings;
    now.max_rounds = log->budget.max_rounds;
    now.max_spend = log->budget.max_spend;
    settings_write(json, &now);
}

void schedule_write_round(JsonWriter *json, const ScheduleLog *log, uint32_t round) {
    json_put_count(json, "round", round);
    json_put_text(json, "arm", ids_get(&log->arm_ids, log->rounds[round - 1].arm));
    json_put_text(json, "task", log_task_of(log, round));
}

static void write_entry(JsonWriter *json, const ScheduleLog *log, uint64_t revision) {
    const Entry entry = log_entry(log, revision);
    const EntryType *const type = &ENTRY_TYPES[entry.kind];
    json_begin_object(json, NULL);
    json_put_count(json, "revision", revision);
    json_put_string(json, "type", type->name);
    if (type->round != MENTION_NONE) {
        json_put_count(json, "round", entry.round);
    }
    if (type->arm != MENTION_NONE) {
        json_put_text(json, "arm", ids_get(&log->arm_ids, entry.arm));
    }
    if (type->has_task) {
        json_put_text(json, "task", entry.id);
    }
    for (EntryRow row = 0; row < ENTRY_ROW_COUNT; row++) {
        const size_t width = entry_row_width(&log->settings, entry.kind, row);
        if (width > 0) {
            (row == ENTRY_ROW_PRIOR ? prior_row_write : json_put_exact_row)(
                json, ENTRY_ROW_TYPES[row].name, entry_row(&entry, row), width);
        }
    }
    if (entry_has_price(&log->settings, entry.kind)) {
        json_put_shortest(json, "price", entry.price);
    }
    if (entry.max_pulls > 0) {
        json_put_count(json, "max_pulls", entry.max_pulls);
    }
    if (type->has_budget) {
        const ExperimentBudget *const budget = &entry.budget;
        json_put_exact(json, "max_rounds",
                       budget->max_rounds == 0 ? NAN : (double)budget->max_rounds);
        json_put_shortest(json, "max_spend", budget->max_spend == 0 ? NAN : budget->max_spend);
    }
    if (entry.request.method > 0) {
        request_write(json, "request", &entry.request);
    }
    json_end_object(json);
}

static void write_mean_kernel(JsonWriter *json, const MeanKernel *mean, size_t dimension) {
    json_begin_object(json, "mean_kernel");
    json_put_count(json, "revision", mean->revision);
    json_begin_array(json, "arms");
    for (size_t arm = 0; arm < mean->arm_count; arm++) {
        json_begin_array(json, NULL);
        json_put_count(json, NULL, mean->counts[arm]);
        json_put_exact_row(json, NULL, mean->rows + arm * dimension, dimension);
        json_end_array(json);
    }
    json_end_array(json);
    json_end_object(json);
}

uint64_t schedule_write_page(Buffer *out, const char *id, const ScheduleLog *log,
                             PageBounds bounds) {
    const size_t start = out->size;
    JsonWriter json = json_writer(out);
    json_begin_object(&json, NULL);
    json_put_count(&json, "format", SCHEDULE_FORMAT);
    json_put_string(&json, "id", id);
    json_begin_object(&json, "settings");
    settings_write(&json, &log->settings);
    json_end_object(&json);
    json_begin_array(&json, "entries");
    uint64_t revision = bounds.after;
    bool full = false;
    while (revision < log->revision && !full) {
        json_break_line(&json);
        write_entry(&json, log, ++revision);
        full = revision - bounds.after >= bounds.max_entries ||
               out->size - start >= bounds.max_bytes || out->failed;
    }
    json_end_array(&json);
    const bool more = revision < log->revision;
    if (!more && log->mean_kernel.revision > 0) {
        write_mean_kernel(&json, &log->mean_kernel, log->settings.dimension);
    }
    json_put_count(&json, "revision", revision);
    json_put_flag(&json, "more", more);
    json_end_object(&json);
    return revision;
}
