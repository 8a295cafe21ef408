/* Voiding a round and stopping an experiment. Doing either twice is doing it once. */
#include "common/documents/schedule_document.h"
#include "server/sampler/experiments/experiment.h"
#include "server/sampler/handlers.h"

#include <inttypes.h>

static bool void_round(void *context, Change *change, Error *error) {
    const RequestAndReply *const exchange = context;
    SamplerState *const experiment = change->state;
    const ScheduleLog *const log = &experiment->schedule.log;
    if (exchange->request->round > log->round_count) {
        return FAIL(error, ERROR_NOT_FOUND, "there is no round %" PRIu64 "; %zu are published",
                    exchange->request->round, log->round_count);
    }
    const Entry entry = {.kind = ENTRY_VOID, .round = (uint32_t)exchange->request->round};
    Buffer *const out = &exchange->reply->body;
    JsonWriter json = json_writer(out);
    json_begin_object(&json, NULL);
    schedule_write_round(&json, log, entry.round);
    json_put_flag(&json, "voided", true);
    json_end_object(&json);
    return buffer_ok(out, error) && (log->rounds[entry.round - 1].voided ||
                                     experiment_publish(experiment, &entry, change, error));
}

bool handle_void(void *store, const Request *request, Reply *reply, Error *error) {
    return store_write(store, request->name, MUST_EXIST, void_round,
                       &(RequestAndReply){request, reply}, error);
}

static bool stop(void *context, Change *change, Error *error) {
    const RequestAndReply *const exchange = context;
    SamplerState *const experiment = change->state;
    return (experiment->schedule.log.stopped ||
            experiment_publish(experiment, &(Entry){.kind = ENTRY_STOP}, change, error)) &&
           experiment_describe(experiment, exchange->request->name, NULL, &exchange->reply->body,
                               error);
}

bool handle_stop(void *store, const Request *request, Reply *reply, Error *error) {
    return store_write(store, request->name, MUST_EXIST, stop, &(RequestAndReply){request, reply},
                       error);
}
