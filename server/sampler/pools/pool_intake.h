/* Adds to a pool what a request has brought. */
#ifndef BLINDPICK_POOLS_POOL_INTAKE_H
#define BLINDPICK_POOLS_POOL_INTAKE_H

#include "server/sampler/experiments/arm_patch.h"
#include "server/sampler/experiments/arm_upload.h"
#include "server/sampler/pools/pool_state.h"

/* Refuses what only an experiment takes. */
bool pool_check_upload(const ArmUpload *upload, Error *error);

/* Arms, prior means and scores. An upload that the pool has had changes nothing. It computes. */
bool pool_take_upload(const ArmUpload *upload, Change *change, Error *error);

/* Likewise. A newcomer's history may be on any tasks. */
bool pool_take_patch(const ArmPatch *patch, Change *change, Error *error);

/* Writes what GET shows, with `report` unless that is NULL. */
bool pool_describe(const PoolState *pool, const char *name, const ReadReport *report, Buffer *out,
                   Error *error);

#endif
