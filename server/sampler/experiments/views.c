/* The routes that only read. */
#include "common/base/memory.h"
#include "common/documents/page_query.h"
#include "common/json/json_write.h"
#include "common/json/number.h"
#include "server/daemon/compute.h"
#include "server/daemon/daemon.h"
#include "server/sampler/experiments/experiment.h"
#include "server/sampler/handlers.h"

static bool show(void *context, void *state, Error *error) {
    const RequestAndReply *const exchange = context;
    return experiment_describe(state, exchange->request->name, NULL, &exchange->reply->body, error);
}

bool handle_show(void *store, const Request *request, Reply *reply, Error *error) {
    return store_read(store, request->name, show, &(RequestAndReply){request, reply}, error);
}

typedef struct {
    SamplerState *experiment;
    Buffer *out;
} DesignWork;

static bool write_design(void *context, Error *error) {
    const DesignWork *const work = context;
    const ScheduleLog *const log = &work->experiment->schedule.log;
    DesignReport report = {0};
    if (!scheduler_design(work->experiment->scheduler, log, &report, error)) {
        return false;
    }
    JsonWriter json = json_writer(work->out);
    json_begin_object(&json, NULL);
    json_put_count(&json, "rank", report.rank);
    json_begin_array(&json, "support");
    Buffer weight = {0}; /* Runs of equal weights are usual, and spelling one is slow. */
    for (uint32_t arm = 0; arm < log->arm_count; arm++) {
        if (report.weights[arm] > 0) {
            if (arm == 0 || report.weights[arm] != report.weights[arm - 1]) {
                weight.size = 0;
                number_write_rounded(&weight, report.weights[arm]);
            }
            json_begin_object(&json, NULL);
            json_put_text(&json, "arm", ids_get(&log->arm_ids, arm));
            json_put_encoded(&json, "weight", buffer_text(&weight));
            json_end_object(&json);
        }
    }
    json_end_array(&json);
    json_put_rounded(&json, "max_variance", report.max_variance);
    json_end_object(&json);
    free(report.weights);
    const bool ok = buffer_ok(&weight, error);
    buffer_free(&weight);
    return ok;
}

static bool show_design(void *out, void *state, Error *error) {
    return compute_run(write_design, &(DesignWork){state, out}, error);
}

bool handle_design(void *store, const Request *request, Reply *reply, Error *error) {
    return store_read(store, request->name, show_design, &reply->body, error);
}

static bool write_page(void *query, void *state, Error *error) {
    const StoredSchedule *const schedule = &((const SamplerState *)state)->schedule;
    return page_query_answer(query, schedule->id, &schedule->log, error);
}

bool handle_schedule(void *store, const Request *request, Reply *reply, Error *error) {
    PageQuery query;
    return page_query_read(request->query, &reply->body, &query, error) &&
           store_read(store, request->name, write_page, &query, error);
}

static void write_position(JsonWriter *json, const char *name, const Summary *summary) {
    json_put_string(json, "name", name);
    json_put_string(json, "id", summary->id);
    json_put_count(json, "revision", summary->revision);
}

bool handle_schedules(void *store, const Request *request, Reply *reply, Error *error) {
    return daemon_list(store, LIST_EXPERIMENTS, request, "schedules", write_position, reply, error);
}
