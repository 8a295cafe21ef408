/* The body of PATCH /arms: read without the experiment or pool, then applied to it. */
#ifndef BLINDPICK_EXPERIMENTS_ARM_PATCH_H
#define BLINDPICK_EXPERIMENTS_ARM_PATCH_H

#include "common/json/fields.h"
#include "server/sampler/experiments/experiment.h"

/* Private. */
typedef struct {
    json_t *body;
    Text add;
    Text price;
    json_t *retire;
    json_t *restore;
} ArmPatch;

/* The patch points into `body`. Release it with arm_patch_free, also after a failure. */
bool arm_patch_read(Text body, ArmPatch *patch, Error *error);
void arm_patch_free(ArmPatch *patch);

static inline bool arm_patch_only_retires(const ArmPatch *patch) {
    return patch->add.data == NULL && patch->price.data == NULL && patch->restore == NULL;
}

/* What an item of `add` says of the arm's past. */
typedef struct {
    Text id;
    json_t *history;                                /* or NULL */
    double prior_mean;                              /* or NaN */
    double row[PRIOR_FIELD_COUNT + PRIOR_MAX_RANK]; /* of the prior, where the log has one */
} Newcomer;

/* Its history is an object by task, or an array that goes by `tasks`. */
typedef bool (*NewcomerScoreVisitor)(void *context, Text task, double score, Error *error);
bool newcomer_visit_scores(const Newcomer *newcomer, const IdTable *tasks,
                           NewcomerScoreVisitor visit, void *context, Error *error);

/* An experiment or a pool. */
typedef struct ArmOwner {
    StoredSchedule *schedule;
    Change *change;
    /* Takes in the newcomer's past and fills its row, before it is added or found to be there. */
    bool (*place)(const struct ArmOwner *owner, Newcomer *newcomer, Error *error);
    void *context;
} ArmOwner;

/* What is already so is no change, so a patch is safe to repeat. */
bool arm_patch_apply(const ArmPatch *patch, ArmOwner *owner, Error *error);
bool arm_patch_apply_to_experiment(const ArmPatch *patch, Change *change, Error *error);

#endif
