/* PATCH /arms, against an experiment that has a kernel, a history and a prior mean, with
 * prices and limits or without. */
#include "server/sampler/experiments/arm_patch.h"
#include "server/sampler/experiments/first_entries.h"
#include "server/store/pending.h"
#include "tests/fuzz/fuzz.h"

#define PLAIN_FIELDS                                                                               \
    "\"arms\": [\"ann\", \"bo\", 7], \"kernel\": [[1, 0], [0, 1], [1, 1]], \"seed\": 1,"           \
    " \"history\": [[1, 0, 1], [0, null, 1], [0, 0, 1]], \"prior_mean\": [3, 2, null]"

typedef struct {
    const char *creation;
    ArmPatch *patch;
} PatchTrial;

static bool create_and_patch(void *context, Change *change, Error *error) {
    const PatchTrial *const trial = context;
    ExperimentInput input;
    REQUIRE(experiment_input_read(NULL, text_of(trial->creation), GOAL_MAXIMIZE, &input, error));
    REQUIRE(first_entries_log(&input, 0, change, error));
    first_entries_record(change);
    experiment_input_free(&input);
    return arm_patch_apply_to_experiment(trial->patch, change, error);
}

/* What was accepted must load again from its records. */
static void check_records(const Pending *pending, const ScheduleLog *log) {
    Error error = {0};
    SamplerState *const loaded = EXPERIMENT_MODEL.create(&error);
    REQUIRE(loaded != NULL && pending_apply(pending, &EXPERIMENT_MODEL, loaded, &error));
    const ScheduleLog *const again = &loaded->schedule.log;
    REQUIRE(again->arm_count == log->arm_count);
    for (size_t arm = 0; arm < log->arm_count; arm++) {
        REQUIRE(again->arms[arm].retired == log->arms[arm].retired);
    }
    for (size_t cell = 0; cell < log->arm_count * log_prior_width(log); cell++) {
        REQUIRE(again->prior[cell] == log->prior[cell]);
    }
    EXPERIMENT_MODEL.destroy(loaded);
}

static void check_next_round(SamplerState *experiment) {
    Error error = {0};
    Choice choice;
    const ScheduleLog *const log = &experiment->schedule.log;
    if (scheduler_choose(experiment->scheduler, log, &(RoundRequest){0}, &choice, &error)) {
        REQUIRE(choice.arm < log->arm_count && !log->arms[choice.arm].retired);
    } else {
        REQUIRE(error.kind == ERROR_NO_ARM_AVAILABLE);
    }
}

static bool try_patch(const char *creation, Text input) {
    Error error = {0};
    ArmPatch patch;
    if (!explained(arm_patch_read(input, &patch, &error), &error)) {
        arm_patch_free(&patch);
        return false;
    }
    Pending pending = {0};
    SamplerState *const experiment = EXPERIMENT_MODEL.create(&error);
    REQUIRE(experiment != NULL);
    const bool taken = pending_run(&pending, &EXPERIMENT_MODEL, experiment, false, create_and_patch,
                                   &(PatchTrial){creation, &patch}, &error) == WRITER_SUCCEEDED;
    /* A newcomer's scores may be in range while the prior fitted from them is not. */
    if (error.kind != ERROR_NUMERICAL && explained(taken, &error)) {
        check_records(&pending, &experiment->schedule.log);
        check_next_round(experiment);
    }
    EXPERIMENT_MODEL.destroy(experiment);
    pending_free(&pending);
    arm_patch_free(&patch);
    return taken;
}

bool fuzz_one(Text input) {
    const bool taken = try_patch("{" PLAIN_FIELDS "}", input);
    return try_patch("{" PLAIN_FIELDS ", \"price\": [1, 2, 30], \"max_pulls\": 5}", input) || taken;
}
