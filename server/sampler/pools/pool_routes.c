/* Creating, showing, listing and deleting pools. */
#include "server/daemon/compute.h"
#include "server/daemon/routes.h"
#include "server/sampler/handlers.h"
#include "server/sampler/pools/pool_intake.h"

typedef struct {
    const Request *request;
    Reply *reply;
    ArmUpload upload;
    Change *change;
} PoolCreation;

/* One `max_pulls` for all arms is a setting, which the upload's digest leaves out. */
static bool check_same_pool(void *context, void *state, Error *error) {
    const PoolCreation *const creation = context;
    const PoolState *const pool = state;
    return (pool->input == creation->upload.digest &&
            settings_equal(&pool->roster.log.settings, &creation->upload.input.settings)) ||
           FAIL(error, ERROR_EXPERIMENT_EXISTS,
                "pool '%s' already exists, from other input; add to it, delete it or choose "
                "another name",
                creation->request->name);
}

static bool fill_pool(void *context, Error *error) {
    const PoolCreation *const creation = context;
    Change *const change = creation->change;
    PoolState *const pool = change->state;
    return schedule_begin(&pool->roster, creation->upload.input.settings, true, change, error) &&
           pool_keep_origin(creation->upload.digest, 1, change, error) &&
           pool_take_upload(&creation->upload, change, error);
}

static bool create_pool(void *context, Change *change, Error *error) {
    PoolCreation *const creation = context;
    creation->change = change;
    creation->reply->status = change->exists ? 200 : 201;
    return (change->exists ? check_same_pool(creation, change->state, error)
                           : compute_run(fill_pool, creation, error)) &&
           pool_describe(change->state, creation->request->name, &creation->upload.report,
                         &creation->reply->body, error);
}

static bool rehearse(Store *store, PoolCreation *creation, Error *error) {
    const char *const name = creation->request->name;
    const bool exists = store_read(store, pool_key(name).text, check_same_pool, creation, error);
    return (exists || error->kind == ERROR_NOT_FOUND) &&
           arm_upload_describe(&creation->upload, name, exists, creation->upload.input.arms.count,
                               &creation->reply->body, error);
}

bool handle_pool_create(void *store, const Request *request, Reply *reply, Error *error) {
    PoolCreation creation = {.request = request, .reply = reply};
    const bool ok =
        arm_upload_read(request, GOAL_MAXIMIZE, &creation.upload, error) &&
        pool_check_upload(&creation.upload, error) &&
        (creation.upload.input.dry_run ? rehearse(store, &creation, error)
                                       : store_write(store, pool_key(request->name).text,
                                                     MAY_CREATE, create_pool, &creation, error));
    arm_upload_free(&creation.upload);
    return ok;
}

static bool show_pool(void *context, void *state, Error *error) {
    const RequestAndReply *const exchange = context;
    return pool_describe(state, exchange->request->name, NULL, &exchange->reply->body, error);
}

bool handle_pool_show(void *store, const Request *request, Reply *reply, Error *error) {
    return store_read(store, pool_key(request->name).text, show_pool,
                      &(RequestAndReply){request, reply}, error);
}

static void write_listed_pool(JsonWriter *json, const char *name, const Summary *summary) {
    json_put_string(json, "name", name);
    json_put_string(json, "id", summary->id);
    json_put_count(json, "arms", summary->arms);
    json_put_count(json, "active_arms", summary->active_arms);
}

bool handle_pools(void *store, const Request *request, Reply *reply, Error *error) {
    return daemon_list(store, LIST_POOLS, request, "pools", write_listed_pool, reply, error);
}

bool handle_pool_delete(void *store, const Request *request, Reply *reply, Error *error) {
    reply->status = 204;
    return store_delete(store, pool_key(request->name).text, error);
}
