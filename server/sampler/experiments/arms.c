/* PATCH /arms. */
#include "server/daemon/compute.h"
#include "server/sampler/experiments/arm_patch.h"
#include "server/sampler/handlers.h"
#include "server/sampler/pools/following.h"

typedef struct {
    const Request *request;
    Reply *reply;
    ArmPatch patch;
    Change *change;
} Patching;

static bool change_arms(void *context, Error *error) {
    const Patching *const patching = context;
    return arm_patch_apply_to_experiment(&patching->patch, patching->change, error);
}

static bool change_and_describe(void *context, Change *change, Error *error) {
    Patching *const patching = context;
    patching->change = change;
    return compute_run(change_arms, patching, error) &&
           experiment_describe(change->state, patching->request->name, NULL, &patching->reply->body,
                               error);
}

bool handle_arms(void *store, const Request *request, Reply *reply, Error *error) {
    Patching patching = {.request = request, .reply = reply};
    bool ok = arm_patch_read(request->body, &patching.patch, error);
    if (ok &&
        !write_in_line_with_pool(store, request->name, change_and_describe, &patching, error)) {
        /* An experiment without room for its pool's news can still retire the arms that it has. */
        buffer_truncate(&reply->body, 0);
        ok = error->kind == ERROR_OVER_LIMIT && arm_patch_only_retires(&patching.patch) &&
             store_write(store, request->name, MUST_EXIST, change_and_describe, &patching, error);
    }
    arm_patch_free(&patching.patch);
    return ok;
}
