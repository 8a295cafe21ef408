/* PUT of an experiment. */
#include "server/daemon/compute.h"
#include "server/sampler/experiments/arm_upload.h"
#include "server/sampler/experiments/first_entries.h"
#include "server/sampler/handlers.h"
#include "server/sampler/pools/following.h"

typedef struct {
    const Request *request;
    Reply *reply;
    ArmUpload upload;
    PoolNews pool; /* empty without one */
    size_t follower_count;
    Change *change;
} Creation;

static bool check_same_input(const Creation *creation, const SamplerState *experiment,
                             Error *error) {
    const Settings *const stored = &experiment->schedule.log.settings;
    Settings asked = creation->upload.input.settings;
    asked.prior = stored->prior;
    asked.seed = creation->upload.input.has_seed ? asked.seed : stored->seed;
    const bool same_arms = creation->upload.digest == experiment->input;
    return (same_arms && settings_equal(&asked, stored)) ||
           FAIL(error, ERROR_EXPERIMENT_EXISTS,
                "experiment '%s' already exists, with %s; delete it or choose another name",
                creation->request->name,
                same_arms ? "other settings"
                          : "another pool, or other arms, kernel, history, groups, prior_mean, "
                            "price or max_pulls");
}

static bool publish_from_pool(const Creation *creation, Error *error) {
    const ExperimentInput *const input = &creation->upload.input;
    Change *const change = creation->change;
    if (creation->follower_count >= LIMIT_POOL_FOLLOWERS) {
        return FAIL(error, ERROR_OVER_LIMIT,
                    "a pool has at most %zu experiments that have not stopped",
                    LIMIT_POOL_FOLLOWERS);
    }
    return schedule_begin(&((SamplerState *)change->state)->schedule, input->settings,
                          input->has_seed, change, error) &&
           pool_news_publish(&creation->pool, change, error) &&
           experiment_keep_origin(creation->upload.digest, &(IdTable){0}, &(TaskModel){0}, change,
                                  error);
}

/* The input, planning and the records each need a copy of the kernel beside the log's own, so they
 * come one after another. */
static bool fit_and_plan(void *context, Error *error) {
    Creation *const creation = context;
    ArmUpload *const upload = &creation->upload;
    SamplerState *const experiment = creation->change->state;
    const bool pooled = upload->input.settings.pooled;
    const bool ok =
        pooled ? publish_from_pool(creation, error)
               : first_entries_log(&upload->input, upload->digest, creation->change, error);
    experiment_input_free(&upload->input);
    pool_news_free(&creation->pool);
    if (!ok || !scheduler_prepare(experiment->scheduler, &experiment->schedule.log, error)) {
        return false;
    }
    if (!pooled) {
        first_entries_record(creation->change);
    }
    return true;
}

static bool create(void *context, Change *change, Error *error) {
    Creation *const creation = context;
    creation->change = change;
    creation->reply->status = change->exists ? 200 : 201;
    return (change->exists ? check_same_input(creation, change->state, error)
                           : compute_run(fit_and_plan, creation, error)) &&
           experiment_describe(change->state, creation->request->name, &creation->upload.report,
                               &creation->reply->body, error);
}

static bool check_stored(void *context, void *state, Error *error) {
    return check_same_input(context, state, error);
}

static bool rehearse(Store *store, Creation *creation, Error *error) {
    const char *const name = creation->request->name;
    const bool exists = store_read(store, name, check_stored, creation, error);
    const size_t arm_count = creation->upload.input.arms.count + creation->pool.arms.active_count;
    return (exists || error->kind == ERROR_NOT_FOUND) &&
           arm_upload_describe(&creation->upload, name, exists, arm_count, &creation->reply->body,
                               error);
}

static bool consult_pool(Store *store, Creation *creation, Error *error) {
    ExperimentInput *const input = &creation->upload.input;
    const char *const prefix = creation->request->prefix;
    if (strncmp(input->pool, prefix, strlen(prefix)) != 0) {
        return FAIL(error, ERROR_NOT_FOUND,
                    "this token reaches only pools whose names start with \"%s\"", prefix);
    }
    PoolNews *const news = &creation->pool;
    Followers followers = {0};
    const bool ok =
        store_find_followers(store, pool_key(input->pool).text, &(Summary){0}, &followers, error) &&
        pool_news_fetch(store, input->pool, 0, news, error) &&
        (news->arms.active_count > 0 || FAIL(error, ERROR_INVALID, "the pool has no active arm")) &&
        experiment_input_take_shape(input, &news->arms.settings, news->arms.active_count, error);
    creation->follower_count = followers.count;
    creation->upload.digest = digest_add(0, news->id, sizeof news->id);
    free(followers.items);
    return ok;
}

bool handle_create(void *store, const Request *request, Reply *reply, Error *error) {
    Creation creation = {.request = request, .reply = reply};
    const ExperimentInput *const input = &creation.upload.input;
    const bool ok =
        arm_upload_read(request, GOAL_MAXIMIZE, &creation.upload, error) &&
        (input->pool[0] == '\0' || consult_pool(store, &creation, error)) &&
        (input->dry_run ? rehearse(store, &creation, error)
                        : store_write(store, request->name, MAY_CREATE, create, &creation, error));
    arm_upload_free(&creation.upload);
    pool_news_free(&creation.pool);
    return ok;
}
