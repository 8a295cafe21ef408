#include "server/sampler/experiments/experiment.h"

#include "common/base/array.h"
#include "common/base/limits.h"
#include "common/base/memory.h"
#include "common/documents/schedule_document.h"
#include "server/daemon/compute.h"

#include <math.h>

enum {
    RECORD_ORIGIN = FIRST_DAEMON_RECORD,
    RECORD_KERNEL_DIGEST,
    RECORD_RECEIPT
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

static bool apply_kind(SamplerState *experiment, uint8_t kind, Decoder *in, Error *error) {
    switch (kind) {
    case RECORD_ORIGIN:
        return apply_origin(experiment, in, error);
    case RECORD_KERNEL_DIGEST:
        return apply_kernel_digest(experiment, in, error);
    case RECORD_RECEIPT:
        return apply_receipt(experiment, in, error);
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
    stored_schedule_summarize(&((const SamplerState *)state)->schedule, summary);
}

static size_t memory(const void *state) {
    const SamplerState *const experiment = state;
    return sizeof *experiment + log_memory(&experiment->schedule.log) +
           scheduler_memory(experiment->scheduler) + ids_memory(&experiment->history_tasks) +
           experiment->task_model.count * sizeof(double) +
           experiment->kernel_digest_capacity * sizeof(Digest) + ids_memory(&experiment->keys) +
           experiment->receipt_bytes + request_cursor_memory(&experiment->cursor);
}

const Model SAMPLER_MODEL = {.role = "sampler",
                             .create = create,
                             .destroy = destroy,
                             .apply = apply,
                             .apply_attachment = apply_attachment,
                             .summarize = summarize,
                             .memory = memory};

static bool all_publishable(const double *values, size_t count) {
    for (size_t index = 0; index < count; index++) {
        if (!(fabs(values[index]) <= LIMIT_MAGNITUDE)) {
            return false;
        }
    }
    return true;
}

bool experiment_publish(SamplerState *experiment, const Entry *entry, Change *change,
                        Error *error) {
    const ScheduleLog *const log = &experiment->schedule.log;
    bool publishable = all_publishable(log->settings.prior.parameters, PRIOR_PARAMETER_COUNT);
    for (EntryRow row = 0; publishable && row < ENTRY_ROW_COUNT; row++) {
        publishable = all_publishable(entry_row(entry, row),
                                      entry_row_width(&log->settings, entry->kind, row));
    }
    if (!publishable) {
        return FAIL(error, ERROR_NUMERICAL,
                    "the kernel or the history is so large or so small that a number derived from "
                    "it is beyond %g; rescale it",
                    LIMIT_MAGNITUDE);
    }
    return stored_schedule_append(&experiment->schedule, entry, change, error);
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

bool experiment_find_arm(const SamplerState *experiment, Text id, uint32_t *arm, Error *error) {
    *arm = ids_find(&experiment->schedule.log.arm_ids, id);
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
    if (report != NULL) {
        read_report_write(report, &json);
    }
    json_end_object(&json);
    return buffer_ok(out, error);
}
