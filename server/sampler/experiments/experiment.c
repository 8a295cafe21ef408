#include "server/sampler/experiments/experiment.h"

#include "common/base/array.h"
#include "common/base/limits.h"
#include "common/base/memory.h"
#include "common/base/random.h"
#include "common/documents/schedule_document.h"
#include "server/daemon/compute.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum {
    RECORD_ORIGIN = FIRST_DAEMON_RECORD,
    RECORD_KERNEL_DIGEST,
    RECORD_RECEIPT,
    RECORD_POOL_LINK,
    RECORD_ABSENCES
};

static bool apply_origin(SamplerState *experiment, Decoder *in, Error *error) {
    experiment->input = take_u64(in);
    const size_t task_count = take_count(in, sizeof(uint32_t));
    for (size_t task = 0; task < task_count; task++) {
        uint32_t index = 0;
        if (!ids_intern(&experiment->history_tasks, take_text(in), &index, error)) {
            return false;
        }
    }
    TaskModel *const model = &experiment->task_model;
    const size_t value_count = take_count(in, sizeof *model->values);
    model->values = memory_new(value_count, sizeof *model->values, error);
    if (model->values == NULL) {
        return false;
    }
    model->count = value_count;
    take_doubles(in, model->values, value_count);
    return true;
}

static bool apply_kernel_digest(SamplerState *experiment, Decoder *in, Error *error) {
    if (!ARRAY_RESERVE(experiment->kernel_digests, experiment->kernel_digest_capacity,
                       experiment->kernel_digest_count + 1, error)) {
        return false;
    }
    experiment->kernel_digests[experiment->kernel_digest_count++] = take_u64(in);
    return true;
}

static bool apply_receipt(SamplerState *experiment, Decoder *in, Error *error) {
    const Text key = take_text(in);
    Receipt receipt = {.request = take_u64(in)};
    receipt.round_count = take_count(in, sizeof *receipt.rounds);
    receipt.rounds = memory_new(receipt.round_count, sizeof *receipt.rounds, error);
    uint32_t index = 0;
    if (receipt.rounds == NULL ||
        !ARRAY_RESERVE(experiment->receipts, experiment->receipt_capacity,
                       experiment->keys.count + 1, error) ||
        !ids_intern(&experiment->keys, key, &index, error)) {
        free(receipt.rounds);
        return false;
    }
    for (size_t place = 0; place < receipt.round_count; place++) {
        receipt.rounds[place] = take_u32(in);
    }
    experiment->receipts[index] = receipt;
    experiment->receipt_bytes += sizeof receipt + receipt.round_count * sizeof *receipt.rounds;
    return true;
}

static void apply_link(PoolLink *link, Decoder *in) {
    const Text name = take_text(in);
    const Text id = take_text(in);
    link->revision = take_u64(in);
    if (!in->overrun) {
        snprintf(link->name, sizeof link->name, "%.*s", TEXT_ARGS(name));
        snprintf(link->id, sizeof link->id, "%.*s", TEXT_ARGS(id));
    }
}

static bool apply_absences(SamplerState *experiment, Decoder *in, Error *error) {
    Buffer *const absences = &experiment->pool.absences;
    const uint32_t arm = take_u32(in);
    if (arm >= experiment->schedule.log.arm_count) {
        return FAIL(error, ERROR_INTERNAL, "a stored record names no arm");
    }
    while (absences->size <= arm && !absences->failed) {
        put_u8(absences, 0);
    }
    if (!buffer_ok(absences, error)) {
        return false;
    }
    absences->data[arm] = (char)take_u8(in);
    return true;
}

static bool apply_kind(SamplerState *experiment, uint8_t kind, Decoder *in, Error *error) {
    switch (kind) {
    case RECORD_ORIGIN:
        return apply_origin(experiment, in, error);
    case RECORD_KERNEL_DIGEST:
        return apply_kernel_digest(experiment, in, error);
    case RECORD_RECEIPT:
        return apply_receipt(experiment, in, error);
    case RECORD_POOL_LINK:
        apply_link(&experiment->pool, in);
        return true;
    case RECORD_ABSENCES:
        return apply_absences(experiment, in, error);
    default:
        return stored_schedule_apply(&experiment->schedule, kind, in, error);
    }
}

static bool apply(void *state, Decoder *in, Error *error) {
    return apply_kind(state, take_u8(in), in, error) && decoder_ok(in, error);
}

static bool apply_attachment(void *state, Decoder *in, Error *error) {
    return stored_schedule_apply_mean(&((SamplerState *)state)->schedule, in, error);
}

static void *create(Error *error) {
    SamplerState *const experiment = memory_new(1, sizeof *experiment, error);
    if (experiment == NULL) {
        return NULL;
    }
    experiment->scheduler = scheduler_new(error);
    if (experiment->scheduler == NULL) {
        free(experiment);
        return NULL;
    }
    return experiment;
}

static void destroy(void *state) {
    SamplerState *const experiment = state;
    log_free(&experiment->schedule.log);
    scheduler_free(experiment->scheduler);
    request_cursor_free(&experiment->cursor);
    interest_memo_free(&experiment->interest);
    buffer_free(&experiment->pool.absences);
    ids_free(&experiment->history_tasks);
    free(experiment->task_model.values);
    free(experiment->kernel_digests);
    for (size_t index = 0; index < experiment->keys.count; index++) {
        free(experiment->receipts[index].rounds);
    }
    free(experiment->receipts);
    ids_free(&experiment->keys);
    free(experiment);
}

static void summarize(const void *state, Summary *summary) {
    const SamplerState *const experiment = state;
    stored_schedule_summarize(&experiment->schedule, summary);
    if (!summary->stopped) {
        memcpy(summary->pool_id, experiment->pool.id, sizeof summary->pool_id);
        summary->pool_revision = experiment->pool.revision;
    }
}

static size_t memory(const void *state) {
    const SamplerState *const experiment = state;
    return sizeof *experiment + log_memory(&experiment->schedule.log) +
           scheduler_memory(experiment->scheduler) + ids_memory(&experiment->history_tasks) +
           experiment->task_model.count * sizeof(double) +
           experiment->kernel_digest_capacity * sizeof(Digest) + ids_memory(&experiment->keys) +
           experiment->receipt_bytes + request_cursor_memory(&experiment->cursor) +
           interest_memo_memory(&experiment->interest) + experiment->pool.absences.size;
}

const Model EXPERIMENT_MODEL = {.role = "sampler",
                                .create = create,
                                .destroy = destroy,
                                .apply = apply,
                                .apply_attachment = apply_attachment,
                                .summarize = summarize,
                                .memory = memory};

bool schedule_begin(StoredSchedule *schedule, Settings settings, bool has_seed, Change *change,
                    Error *error) {
    uint64_t entropy[3];
    if (!random_entropy(entropy, sizeof entropy, error)) {
        return false;
    }
    char id[SCHEDULE_ID_BYTES + 1];
    snprintf(id, sizeof id, "%016" PRIx64 "%016" PRIx64, entropy[0], entropy[1]);
    settings.seed = has_seed ? settings.seed : entropy[2] % LIMIT_SAFE_INTEGER;
    stored_schedule_start(schedule, id, &settings, change);
    return true;
}

static bool all_publishable(const double *values, size_t count) {
    for (size_t index = 0; index < count; index++) {
        if (!(fabs(values[index]) <= LIMIT_MAGNITUDE)) {
            return false;
        }
    }
    return true;
}

bool check_publishable(const ScheduleLog *log, const Entry *entry, Error *error) {
    bool publishable = all_publishable(log->settings.prior.parameters, PRIOR_PARAMETER_COUNT);
    for (EntryRow row = 0; publishable && row < ENTRY_ROW_COUNT; row++) {
        publishable = all_publishable(entry_row(entry, row),
                                      entry_row_width(&log->settings, entry->kind, row));
    }
    return publishable ||
           FAIL(error, ERROR_NUMERICAL,
                "the kernel or the history is so large or so small that a number derived from "
                "it is beyond %g; rescale it",
                LIMIT_MAGNITUDE);
}

bool schedule_publish(StoredSchedule *schedule, const Entry *entry, Change *change, Error *error) {
    return check_publishable(&schedule->log, entry, error) &&
           stored_schedule_append(schedule, entry, change, error);
}

bool experiment_keep_link(const char *pool, const char *pool_id, uint64_t revision, Change *change,
                          Error *error) {
    const size_t start = change->records->size;
    put_u8(change->records, RECORD_POOL_LINK);
    put_text(change->records, text_of(pool));
    put_text(change->records, text_of(pool_id));
    put_u64(change->records, revision);
    change_mark_withdrawal(change, start);
    return change_apply(change, start, apply, error);
}

bool experiment_set_absence(uint32_t arm, Absence reason, bool holds, Change *change,
                            Error *error) {
    SamplerState *const experiment = change->state;
    const unsigned old = experiment_absences(experiment, arm);
    const unsigned now = holds ? old | reason : old & ~(unsigned)reason;
    if (now == old) {
        return true;
    }
    const size_t start = change->records->size;
    put_u8(change->records, RECORD_ABSENCES);
    put_u32(change->records, arm);
    put_u8(change->records, (uint8_t)now);
    if (holds) {
        change_mark_withdrawal(change, start);
    }
    const Entry entry = {.kind = now == 0 ? ENTRY_RESTORE : ENTRY_RETIRE, .arm = arm};
    return change_apply(change, start, apply, error) &&
           ((old != 0 && now != 0) || experiment_publish(experiment, &entry, change, error));
}

bool experiment_keep_origin(Digest input, const IdTable *history_tasks, const TaskModel *task_model,
                            Change *change, Error *error) {
    Buffer *const out = change->records;
    const size_t start = out->size;
    put_u8(out, RECORD_ORIGIN);
    put_u64(out, input);
    put_u32(out, (uint32_t)history_tasks->count);
    for (uint32_t task = 0; task < history_tasks->count; task++) {
        put_text(out, ids_get(history_tasks, task));
    }
    put_u32(out, (uint32_t)task_model->count);
    put_doubles(out, task_model->values, task_model->count);
    return change_apply(change, start, apply, error);
}

bool experiment_keep_kernel(SamplerState *experiment, const double *kernel, Digest digest,
                            Change *change, Error *error) {
    const size_t start = change->records->size;
    put_u8(change->records, RECORD_KERNEL_DIGEST);
    put_u64(change->records, digest);
    if (!change_apply(change, start, apply, error) ||
        !log_observe_kernel(&experiment->schedule.log, kernel, error)) {
        return false;
    }
    stored_schedule_save_mean(&experiment->schedule, change);
    return true;
}

bool experiment_keep_receipt(Text key, const Receipt *receipt, Change *change, Error *error) {
    Buffer *const out = change->records;
    const size_t start = out->size;
    put_u8(out, RECORD_RECEIPT);
    put_text(out, key);
    put_u64(out, receipt->request);
    put_u32(out, (uint32_t)receipt->round_count);
    for (size_t place = 0; place < receipt->round_count; place++) {
        put_u32(out, receipt->rounds[place]);
    }
    return change_apply(change, start, apply, error);
}

const Receipt *experiment_receipt(const SamplerState *experiment, Text key) {
    const uint32_t index = ids_find(&experiment->keys, key);
    return index == NO_INDEX ? NULL : &experiment->receipts[index];
}

bool schedule_find_arm(const ScheduleLog *log, Text id, uint32_t *arm, Error *error) {
    *arm = ids_find(&log->arm_ids, id);
    return *arm != NO_INDEX || FAIL(error, ERROR_INVALID, "there is no arm '%.*s'", TEXT_ARGS(id));
}

typedef struct {
    SamplerState *experiment;
    size_t rank;
} RankWork;

static bool find_rank(void *context, Error *error) {
    RankWork *const work = context;
    return scheduler_rank(work->experiment->scheduler, &work->experiment->schedule.log, &work->rank,
                          error);
}

bool experiment_describe(SamplerState *experiment, const char *name, const ReadReport *report,
                         Buffer *out, Error *error) {
    RankWork work = {.experiment = experiment};
    if (!compute_run(find_rank, &work, error)) {
        return false;
    }
    JsonWriter json = json_writer(out);
    json_begin_object(&json, NULL);
    schedule_write_status(&json, name, experiment->schedule.id, &experiment->schedule.log);
    json_put_count(&json, "rank", work.rank);
    if (experiment->schedule.log.settings.pooled) {
        json_put_string(&json, "pool", experiment->pool.name);
    }
    if (report != NULL) {
        read_report_write(report, &json);
    }
    json_end_object(&json);
    return buffer_ok(out, error);
}
