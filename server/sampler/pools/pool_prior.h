/* A pool's prior. It is fitted anew as the pool grows, and in between later scores update it. Both
 * calls compute, so they belong inside compute_run. */
#ifndef BLINDPICK_POOLS_POOL_PRIOR_H
#define BLINDPICK_POOLS_POOL_PRIOR_H

#include "server/sampler/pools/pool_state.h"

/* Call it once a write has brought arms, scores or prior means. It fits if that is due. */
bool pool_prior_refresh(Change *change, Error *error);

/* Gives `rows` a row of `fit.summary` for every arm, from all that the pool holds. */
bool pool_prior_complete(PoolState *pool, Error *error);

#endif
