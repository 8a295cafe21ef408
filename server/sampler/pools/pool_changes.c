/* POST /scores and PATCH /arms of a pool. */
#include "common/json/json_scan.h"
#include "common/table/cells/encoding.h"
#include "server/daemon/compute.h"
#include "server/sampler/handlers.h"
#include "server/sampler/pools/following.h"
#include "server/sampler/pools/pool_intake.h"

#include <stdlib.h>

typedef struct {
    const Request *request;
    Reply *reply;
    ComputeWork work;
    const ReadReport *report; /* or NULL */
    Change *change;
} PoolChange;

static bool change_and_describe(void *context, Change *change, Error *error) {
    PoolChange *const task = context;
    task->change = change;
    return compute_run(task->work, task, error) &&
           pool_describe(change->state, task->request->name, task->report, &task->reply->body,
                         error);
}

/* `task` is the first member of what its work gets. */
static bool change_pool(Store *store, PoolChange *task, Error *error) {
    const char *const name = task->request->name;
    Followers followers = {0};
    const bool ok =
        store_write(store, pool_key(name).text, MUST_EXIST, change_and_describe, task, error) &&
        pool_push(store, name, &followers, error);
    free(followers.items);
    return ok;
}

typedef struct {
    PoolChange task;
    ArmUpload upload;
} ScoresPost;

static bool add_scores(void *context, Error *error) {
    const ScoresPost *const post = context;
    return pool_take_upload(&post->upload, post->task.change, error);
}

static bool has_history_member(Text body) {
    JsonCursor cursor = json_cursor(encoding_skip_mark(body));
    Text object;
    if (json_scan_peek(&cursor) != '{' || !json_scan_value(&cursor, &object)) {
        return false;
    }
    Text key;
    Text value;
    for (cursor = json_cursor(object); json_scan_next(&cursor, &key, &value);) {
        if (text_equal(key, text_of("\"history\""))) {
            return true;
        }
    }
    return false;
}

/* A body that is not shaped like the one that created the pool is the history itself. */
static bool read_scores(const Request *request, Goal goal, ArmUpload *upload, Error *error) {
    Request as_form = *request;
    const FormPart history = {"history", request->body};
    if (request->body_kind == BODY_CSV ||
        (request->body_kind == BODY_JSON && !has_history_member(request->body))) {
        as_form.body_kind = BODY_FORM;
        as_form.form = (Form){&history, 1};
    }
    return arm_upload_read(&as_form, goal, upload, error) &&
           experiment_input_check_goal(&upload->input, goal, error) &&
           pool_check_upload(upload, error) &&
           (upload->input.has_history || FAIL(error, ERROR_INVALID, "'history' is missing"));
}

static bool find_goal(void *goal, void *pool, Error *error) {
    (void)error;
    *(Goal *)goal = ((const PoolState *)pool)->roster.log.settings.goal;
    return true;
}

bool handle_pool_scores(void *store, const Request *request, Reply *reply, Error *error) {
    ScoresPost post = {.task = {request, reply, add_scores, &post.upload.report, NULL}};
    const ExperimentInput *const input = &post.upload.input;
    Goal goal = GOAL_MAXIMIZE;
    const bool ok = store_read(store, pool_key(request->name).text, find_goal, &goal, error) &&
                    read_scores(request, goal, &post.upload, error) &&
                    (input->dry_run ? arm_upload_describe(&post.upload, request->name, false,
                                                          input->arms.count, &reply->body, error)
                                    : change_pool(store, &post.task, error));
    arm_upload_free(&post.upload);
    return ok;
}

typedef struct {
    PoolChange task;
    ArmPatch patch;
} PoolPatch;

static bool patch_arms(void *context, Error *error) {
    const PoolPatch *const patch = context;
    return pool_take_patch(&patch->patch, patch->task.change, error);
}

bool handle_pool_arms(void *store, const Request *request, Reply *reply, Error *error) {
    PoolPatch patch = {.task = {request, reply, patch_arms, NULL, NULL}};
    const bool ok = arm_patch_read(request->body, &patch.patch, error) &&
                    change_pool(store, &patch.task, error);
    arm_patch_free(&patch.patch);
    return ok;
}
