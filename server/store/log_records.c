#include "server/store/log_records.h"

#include "common/base/memory.h"
#include "common/documents/schedule_document.h"
#include "common/schedule/budget.h"

#include <stdio.h>

_Static_assert((int)SCHEDULE_ID_DIGITS == (int)SCHEDULE_ID_BYTES, "a page's id fits a summary");

/* An entry's record has its EntryKind as its kind. */
enum {
    RECORD_START = 32,
    RECORD_MEAN_REPLACED = 33,
    RECORD_START_2 = 34,       /* with the settings of format 2 */
    RECORD_REQUEST_ROUND = 35, /* a request, and then its first round */
    RECORD_START_3 = 36
};

static const uint8_t START_OF_FORMAT[] = {[1] = RECORD_START, RECORD_START_2, RECORD_START_3};

_Static_assert((int)ENTRY_KIND_COUNT <= (int)RECORD_START, "no entry has another record's kind");

static bool damaged(Error *error) {
    return FAIL(error, ERROR_INTERNAL, "a stored schedule record is damaged");
}

static void start(StoredSchedule *schedule, Text id, const Settings *settings) {
    snprintf(schedule->id, sizeof schedule->id, "%.*s", TEXT_ARGS(id));
    schedule->log = log_start(settings);
}

void put_prior_summary(Buffer *out, const PriorSummary *prior) {
    put_u8(out, prior->from_history);
    put_u8(out, prior->from_prior_mean);
    put_u32(out, (uint32_t)prior->rank);
    put_doubles(out, prior->parameters, PRIOR_PARAMETER_COUNT);
}

void take_prior_summary(Decoder *in, PriorSummary *prior) {
    prior->from_history = take_u8(in) != 0;
    prior->from_prior_mean = take_u8(in) != 0;
    prior->rank = take_u32(in);
    take_doubles(in, prior->parameters, PRIOR_PARAMETER_COUNT);
}

static void put_setting(Buffer *out, const SettingSpec *spec, const Settings *settings) {
    const void *const value = setting_of(settings, spec->offset);
    switch (spec->type) {
    case SETTING_CHOICE:
        put_u8(out, (uint8_t)(*(const unsigned *)value));
        break;
    case SETTING_NUMBER:
        put_doubles(out, value, 1);
        break;
    case SETTING_COUNT:
        put_u64(out, *(const uint64_t *)value);
        break;
    case SETTING_SIZE:
        put_u32(out, (uint32_t)(*(const size_t *)value));
        break;
    case SETTING_RANGE:
        put_u8(out, *(const bool *)setting_of(settings, spec->flag_offset));
        put_doubles(out, value, 2);
        break;
    case SETTING_PRIOR:
        put_prior_summary(out, value);
        break;
    case SETTING_FLAG:
        put_u8(out, *(const bool *)value);
        break;
    case SETTING_WEIGHT:
        put_u8(out, *(const bool *)setting_of(settings, spec->flag_offset));
        put_doubles(out, value, 1);
        break;
    }
}

static void take_setting(Decoder *in, const SettingSpec *spec, Settings *settings) {
    void *const value = setting_at(settings, spec->offset);
    switch (spec->type) {
    case SETTING_CHOICE:
        *(unsigned *)value = take_u8(in);
        break;
    case SETTING_NUMBER:
        take_doubles(in, value, 1);
        break;
    case SETTING_COUNT:
        *(uint64_t *)value = take_u64(in);
        break;
    case SETTING_SIZE:
        *(size_t *)value = take_u32(in);
        break;
    case SETTING_RANGE:
        *(bool *)setting_at(settings, spec->flag_offset) = take_u8(in) != 0;
        take_doubles(in, value, 2);
        break;
    case SETTING_PRIOR:
        take_prior_summary(in, value);
        break;
    case SETTING_FLAG:
        *(bool *)value = take_u8(in) != 0;
        break;
    case SETTING_WEIGHT:
        *(bool *)setting_at(settings, spec->flag_offset) = take_u8(in) != 0;
        take_doubles(in, value, 1);
        break;
    }
}

void stored_schedule_start(StoredSchedule *schedule, const char *id, const Settings *settings,
                           Change *change) {
    start(schedule, text_of(id), settings);
    const unsigned format = settings_format(settings);
    put_u8(change->records, START_OF_FORMAT[format]);
    put_text(change->records, text_of(id));
    for (const SettingSpec *spec = SETTING_SPECS; spec->name != NULL; spec++) {
        if (setting_is_in_format(spec, format)) {
            put_setting(change->records, spec, settings);
        }
    }
}

static bool apply_start(StoredSchedule *schedule, unsigned format, Decoder *in, Error *error) {
    const Text id = take_text(in);
    Settings settings = {0};
    for (const SettingSpec *spec = SETTING_SPECS; spec->name != NULL; spec++) {
        if (setting_is_in_format(spec, format)) {
            take_setting(in, spec, &settings);
        }
    }
    if (in->overrun || id.size == 0 || stored_schedule_started(schedule) ||
        !settings_within_bounds(&settings)) {
        return damaged(error);
    }
    start(schedule, id, &settings);
    return true;
}

static bool has_id(const EntryType *type) {
    return type->arm == MENTION_NEW || type->has_task;
}

static void put_request(Buffer *out, const LoggedRequest *request) {
    const AvailableList *const list = &request->available;
    put_varint(out, request->method);
    put_varint(out, request->rounds);
    put_varint(out, request->arms_per_task);
    put_u8(out, request->is_offer);
    put_varint(out, request->declines);
    put_u8(out, request->is_shortlist);
    put_u8(out, (uint8_t)list->base);
    if (list->base == AVAILABLE_NOT_GIVEN) {
        return;
    }
    put_varint(out, list->earlier);
    put_u32(out, (uint32_t)list->change_count);
    /* Each arm as the step from the one before, and ANY_ROUNDS wrapped round to 0. */
    for (size_t index = 0; index < list->change_count; index++) {
        put_varint(out, list->changes[index].arm - (index == 0 ? 0 : list->changes[index - 1].arm));
        put_varint(out, list->changes[index].rounds + 1);
    }
}

/* The caller frees *changes. */
static bool take_request(Decoder *in, LoggedRequest *request, Allowance **changes, Error *error) {
    AvailableList *const list = &request->available;
    request->method = take_varint(in);
    request->rounds = take_varint(in);
    request->arms_per_task = take_varint(in);
    request->is_offer = take_u8(in) != 0;
    request->declines = take_varint(in);
    request->is_shortlist = take_u8(in) != 0;
    list->base = take_u8(in);
    if (list->base == AVAILABLE_NOT_GIVEN) {
        return true;
    }
    list->earlier = take_varint(in);
    list->change_count = take_count(in, 2);
    list->changes = *changes = memory_new(list->change_count, sizeof **changes, error);
    uint32_t arm = 0;
    for (size_t index = 0; *changes != NULL && index < list->change_count; index++) {
        arm += take_varint(in);
        (*changes)[index] = (Allowance){arm, take_varint(in) - 1};
    }
    return *changes != NULL;
}

void stored_schedule_record(const StoredSchedule *schedule, const Entry *entry, Change *change) {
    Buffer *const out = change->records;
    const size_t start = out->size;
    const EntryType *const type = &ENTRY_TYPES[entry->kind];
    if (entry->kind == ENTRY_ROUND && entry->request.method > 0) {
        put_u8(out, RECORD_REQUEST_ROUND);
        put_request(out, &entry->request);
    } else {
        put_u8(out, (uint8_t)entry->kind);
    }
    if (has_id(type)) {
        put_text(out, entry->id);
    }
    if (type->arm == MENTION_KNOWN) {
        put_u32(out, entry->arm);
    }
    if (type->round == MENTION_KNOWN) {
        put_u32(out, entry->round);
    }
    for (EntryRow row = 0; row < ENTRY_ROW_COUNT; row++) {
        put_doubles(out, entry_row(entry, row),
                    entry_row_width(&schedule->log.settings, entry->kind, row));
    }
    if (entry_has_price(&schedule->log.settings, entry->kind)) {
        put_double(out, entry->price);
    }
    if (entry_has_max_pulls(&schedule->log.settings, entry->kind)) {
        put_u32(out, entry->max_pulls);
    }
    if (type->has_budget) {
        put_u64(out, entry->budget.max_rounds);
        put_double(out, entry->budget.max_spend);
    }
    if (entry->kind == ENTRY_VOID || entry->kind == ENTRY_RETIRE || entry->kind == ENTRY_STOP) {
        change_mark_withdrawal(change, start);
    }
    change_checkpoint(change);
}

bool stored_schedule_append(StoredSchedule *schedule, const Entry *entry, Change *change,
                            Error *error) {
    if (!log_append(&schedule->log, entry, error)) {
        return false;
    }
    stored_schedule_record(schedule, entry, change);
    return true;
}

/* `entry` has its kind, and its request if any. */
static bool apply_entry(ScheduleLog *log, Entry entry, Decoder *in, Error *error) {
    const EntryKind kind = entry.kind;
    const EntryType *const type = &ENTRY_TYPES[kind];
    entry.id = has_id(type) ? take_text(in) : text_of(NULL);
    entry.arm = type->arm == MENTION_KNOWN ? take_u32(in) : 0;
    entry.round = type->round == MENTION_KNOWN ? take_u32(in) : 0;
    double values[ENTRY_MOST_VALUES];
    take_doubles(in, values, entry_value_count(&log->settings, kind));
    entry_point_rows(&log->settings, &entry, values);
    entry.price = entry_has_price(&log->settings, kind) ? take_double(in) : 0;
    entry.max_pulls = entry_has_max_pulls(&log->settings, kind) ? take_u32(in) : 0;
    entry.budget.max_rounds = type->has_budget ? take_u64(in) : 0;
    entry.budget.max_spend = type->has_budget ? take_double(in) : 0;
    return decoder_ok(in, error) && log_append(log, &entry, error);
}

static bool apply_request_round(ScheduleLog *log, Decoder *in, Error *error) {
    Entry entry = {.kind = ENTRY_ROUND};
    Allowance *changes = NULL;
    const bool ok =
        take_request(in, &entry.request, &changes, error) && apply_entry(log, entry, in, error);
    free(changes);
    return ok;
}

bool stored_schedule_apply(StoredSchedule *schedule, uint8_t kind, Decoder *in, Error *error) {
    for (unsigned format = 1; format < COUNT_OF(START_OF_FORMAT); format++) {
        if (kind == START_OF_FORMAT[format]) {
            return apply_start(schedule, format, in, error);
        }
    }
    if (kind == RECORD_REQUEST_ROUND) {
        return apply_request_round(&schedule->log, in, error);
    }
    if (kind < ENTRY_KIND_COUNT) {
        return apply_entry(&schedule->log, (Entry){.kind = (EntryKind)kind}, in, error);
    }
    return kind == RECORD_MEAN_REPLACED || damaged(error);
}

void stored_schedule_save_mean(const StoredSchedule *schedule, Change *change) {
    const MeanKernel *const mean = &schedule->log.mean_kernel;
    put_u8(change->records, RECORD_MEAN_REPLACED);
    Buffer *const out = change->attachment;
    put_u64(out, mean->revision);
    put_u32(out, (uint32_t)mean->arm_count);
    for (size_t arm = 0; arm < mean->arm_count; arm++) {
        put_u32(out, mean->counts[arm]);
    }
    put_doubles(out, mean->rows, mean->arm_count * schedule->log.settings.dimension);
}

bool stored_schedule_apply_mean(StoredSchedule *schedule, Decoder *in, Error *error) {
    const size_t dimension = schedule->log.settings.dimension;
    MeanKernel mean = {.revision = take_u64(in)};
    mean.arm_count = take_count(in, sizeof *mean.counts + dimension * sizeof *mean.rows);
    mean.counts = memory_new(mean.arm_count, sizeof *mean.counts, error);
    mean.rows = memory_new(mean.arm_count * dimension, sizeof *mean.rows, error);
    const bool ok = mean.counts != NULL && mean.rows != NULL && decoder_ok(in, error);
    if (ok) {
        for (size_t arm = 0; arm < mean.arm_count; arm++) {
            mean.counts[arm] = take_u32(in);
        }
        take_doubles(in, mean.rows, mean.arm_count * dimension);
        log_replace_mean_kernel(&schedule->log, &mean);
    }
    mean_kernel_free(&mean);
    return ok;
}

void stored_schedule_summarize(const StoredSchedule *schedule, Summary *summary) {
    const ScheduleLog *const log = &schedule->log;
    *summary = (Summary){.revision = log->revision,
                         .arms = log->arm_count,
                         .rounds = log->round_count,
                         .stopped = log->stopped,
                         .has_progress = true,
                         .active_arms = log->active_count,
                         .voided = log->voided_count,
                         .budget_spent = budget_is_spent(log)};
    memcpy(summary->id, schedule->id, sizeof summary->id);
}

bool change_apply(Change *change, size_t start,
                  bool (*apply)(void *state, Decoder *in, Error *error), Error *error) {
    const Buffer *const records = change->records;
    if (!buffer_ok(records, error)) {
        return false;
    }
    Decoder in = {.rest = {records->data + start, records->size - start}};
    if (!apply(change->state, &in, error)) {
        return false;
    }
    change_checkpoint(change);
    return true;
}

void summary_write(JsonWriter *json, const char *name, const Summary *summary) {
    json_put_string(json, "name", name);
    json_put_string(json, "id", summary->id[0] == '\0' ? NULL : summary->id);
    json_put_count(json, "revision", summary->revision);
    json_put_count(json, "arms", summary->arms);
    json_put_count(json, "rounds", summary->rounds);
    json_put_flag(json, "stopped", summary->stopped);
    if (summary->has_progress) {
        json_put_count(json, "active_arms", summary->active_arms);
        json_put_count(json, "voided", summary->voided);
        json_put_flag(json, "budget_spent", summary->budget_spent);
    }
}
