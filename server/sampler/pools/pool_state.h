/* What the sampler knows of one pool: its arms, and the platform's own scores of them. Each
 * function that takes a Change alters the state and records that. */
#ifndef BLINDPICK_POOLS_POOL_STATE_H
#define BLINDPICK_POOLS_POOL_STATE_H

#include "server/sampler/experiments/experiment.h"

typedef struct {
    StoredSchedule roster; /* a log of the arms alone, without a prior. It is never published. */
    /* The pool's revision is this plus the roster's. An erasure writes a new roster, and moves this
     * past every revision of the old one. */
    uint64_t first_revision;
    Digest input; /* that created it */

    size_t prior_mean_count; /* of the first arms; NaN where unknown */
    size_t prior_mean_capacity;
    double *prior_means;

    IdTable tasks;
    IdTable groups;
    uint32_t *task_groups; /* NO_INDEX for none */
    size_t task_capacity;
    Score *scores; /* in the order of their coming */
    size_t score_count;
    size_t score_capacity;
    IdTable batches; /* the digests of those, so that sending one again adds nothing */

    PriorFit fit; /* of the first so many arms and scores */
    size_t fitted_arms;
    size_t fitted_scores;
    double *rows; /* kept by pool_prior.h; dropped with every record */
} PoolState;

extern const Model POOL_MODEL;

static inline uint64_t pool_revision(const PoolState *pool) {
    return pool->first_revision + pool->roster.log.revision;
}

double pool_prior_mean(const PoolState *pool, uint32_t arm);

/* It borrows from the pool. */
History pool_history(const PoolState *pool);

bool pool_keep_origin(Digest input, uint64_t first_revision, Change *change, Error *error);
bool pool_keep_prior_mean(uint32_t arm, double prior_mean, Change *change, Error *error);
bool pool_keep_batch(Digest batch, Change *change, Error *error);

/* Gives the task's number, and adds it if it is new. `group` may be absent. */
bool pool_keep_task(Text task, Text group, uint32_t *number, Change *change, Error *error);

/* The arrays give the pool's number for each arm and task of `history`. A score whose arm has
 * NO_INDEX there is left out. */
bool pool_keep_scores(const History *history, const uint32_t *arms, const uint32_t *tasks,
                      Change *change, Error *error);

/* Takes over `fit`, which is of all arms and scores. It is the attachment, so fits do not pile up.
 */
void pool_keep_fit(PriorFit *fit, Change *change);

#endif
