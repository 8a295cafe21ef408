#include "server/sampler/pools/pool_prior.h"

#include "common/base/memory.h"
#include "common/design/history/later_scores.h"

#include <math.h>

enum {
    /* With at most so many arms and scores together, a fit takes tens of milliseconds. */
    SMALL_POOL = 50000,
    /* A larger one is fitted when it has grown by this part, which keeps the work of all fits
     * together in proportion to the last. */
    GROWTH_PARTS = 5
};

static bool is_fit_due(const PoolState *pool) {
    const PriorSummary *const summary = &pool->fit.summary;
    const size_t size = pool->roster.log.arm_count + pool->score_count;
    const size_t fitted = pool->fitted_arms + pool->fitted_scores;
    const bool cannot_update = !summary->from_history || !prior_is_informative(summary);
    return size <= SMALL_POOL || GROWTH_PARTS * (size - fitted) >= fitted ||
           (pool->score_count > pool->fitted_scores && cannot_update) ||
           (pool->prior_mean_count > 0 && !summary->from_prior_mean);
}

bool pool_prior_refresh(Change *change, Error *error) {
    PoolState *const pool = change->state;
    free(pool->rows);
    pool->rows = NULL;
    if (!is_fit_due(pool)) {
        return true;
    }
    const History history = pool_history(pool);
    double *const means = memory_new(history.arm_count, sizeof *means, error);
    for (uint32_t arm = 0; means != NULL && arm < history.arm_count; arm++) {
        means[arm] = pool_prior_mean(pool, arm);
    }
    PriorFit fit = {0};
    const bool ok =
        means != NULL && prior_fit(history.arm_count, history.score_count > 0 ? &history : NULL,
                                   pool->prior_mean_count > 0 ? means : NULL, &fit, error);
    if (ok) {
        pool_keep_fit(&fit, change);
    }
    prior_fit_free(&fit);
    free(means);
    return ok;
}

bool pool_prior_complete(PoolState *pool, Error *error) {
    const PriorFit *const fit = &pool->fit;
    const size_t width = prior_width(&fit->summary);
    if (pool->rows != NULL || width == 0) {
        return true;
    }
    const History history = pool_history(pool);
    double *const rows = memory_new(history.arm_count * width, sizeof *rows, error);
    if (rows == NULL) {
        return false;
    }
    memcpy(rows, fit->rows, pool->fitted_arms * width * sizeof *rows);
    bool ok = true;
    for (size_t arm = pool->fitted_arms; ok && arm < history.arm_count; arm++) {
        ok = prior_place_newcomer(&fit->summary, &fit->tasks, NULL, 0,
                                  pool_prior_mean(pool, (uint32_t)arm), rows + arm * width, error);
    }
    if (!ok ||
        (history.score_count > pool->fitted_scores &&
         !prior_add_later_scores(&fit->summary, &history, pool->fitted_scores, rows, error))) {
        free(rows);
        return false;
    }
    pool->rows = rows;
    return true;
}
