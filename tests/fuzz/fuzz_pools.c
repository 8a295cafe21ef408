/* POST /scores and PATCH /arms, against a pool with a kernel and prices, and one without. */
#include "server/sampler/pools/pool_intake.h"
#include "server/sampler/pools/pool_prior.h"
#include "server/store/pending.h"
#include "tests/fuzz/fuzz.h"

#define PLAIN_FIELDS                                                                               \
    "\"arms\": [\"ann\", \"bo\", 7], \"history\": [[1, 0, 1], [0, null, 1], [0, 0, 1]]"

typedef struct {
    const char *creation;
    Text body;
    bool is_patch;
} PoolTrial;

static bool take_body(const PoolTrial *trial, Change *change, Error *error) {
    ArmPatch patch = {0};
    ArmUpload upload = {.digest = 1};
    const bool ok =
        trial->is_patch
            ? arm_patch_read(trial->body, &patch, error) && pool_take_patch(&patch, change, error)
            : experiment_input_read(NULL, trial->body, GOAL_MAXIMIZE, &upload.input, error) &&
                  pool_check_upload(&upload, error) && pool_take_upload(&upload, change, error);
    arm_patch_free(&patch);
    arm_upload_free(&upload);
    return ok;
}

static bool create_and_change(void *context, Change *change, Error *error) {
    const PoolTrial *const trial = context;
    ArmUpload first = {0};
    REQUIRE(
        experiment_input_read(NULL, text_of(trial->creation), GOAL_MAXIMIZE, &first.input, error));
    REQUIRE(schedule_begin(&((PoolState *)change->state)->roster, first.input.settings, true,
                           change, error));
    REQUIRE(pool_take_upload(&first, change, error));
    arm_upload_free(&first);
    return take_body(trial, change, error);
}

/* What was accepted must load again from its records, to the same prior. */
static void check_records(const Pending *pending, PoolState *pool) {
    Error error = {0};
    PoolState *const loaded = POOL_MODEL.create(&error);
    REQUIRE(loaded != NULL && pending_apply(pending, &POOL_MODEL, loaded, &error));
    REQUIRE(pool_prior_complete(pool, &error) && pool_prior_complete(loaded, &error));
    REQUIRE(pool_revision(loaded) == pool_revision(pool) &&
            loaded->score_count == pool->score_count);
    const size_t cells = pool->roster.log.arm_count * prior_width(&pool->fit.summary);
    for (size_t cell = 0; cell < cells; cell++) {
        REQUIRE(loaded->rows[cell] == pool->rows[cell]);
    }
    POOL_MODEL.destroy(loaded);
}

static bool try_body(PoolTrial trial) {
    Error error = {0};
    Pending pending = {0};
    PoolState *const pool = POOL_MODEL.create(&error);
    REQUIRE(pool != NULL);
    const bool taken = pending_run(&pending, &POOL_MODEL, pool, false, create_and_change, &trial,
                                   &error) == WRITER_SUCCEEDED;
    if (error.kind != ERROR_NUMERICAL && explained(taken, &error)) {
        check_records(&pending, pool);
    }
    POOL_MODEL.destroy(pool);
    pending_free(&pending);
    return taken;
}

bool fuzz_one(Text input) {
    const char *const plain = "{" PLAIN_FIELDS "}";
    const char *const rich =
        "{" PLAIN_FIELDS
        ", \"kernel\": [[1, 0], [0, 1], [1, 1]], \"price\": [1, 2, 30], \"max_pulls\": 5}";
    int taken = 0;
    for (int is_patch = 0; is_patch < 2; is_patch++) {
        taken += try_body((PoolTrial){plain, input, is_patch}) +
                 try_body((PoolTrial){rich, input, is_patch});
    }
    return taken > 0;
}
