/* The body of PATCH /arms: read without the experiment, then applied to it. */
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

/* What is already so is no change, so a patch is safe to repeat. */
bool arm_patch_apply(const ArmPatch *patch, Change *change, Error *error);

#endif
