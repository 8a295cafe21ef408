#include "server/sampler/pools/pool_state.h"

#include "common/base/array.h"
#include "common/base/memory.h"

#include <math.h>

enum {
    RECORD_POOL_ORIGIN = FIRST_DAEMON_RECORD,
    RECORD_PRIOR_MEAN,
    RECORD_BATCH,
    RECORD_TASK,
    RECORD_SCORES,
    RECORD_FIT_REPLACED
};

enum {
    SCORES_PER_RECORD = 1024
};

_Static_assert(sizeof(Score) == 2 * sizeof(uint32_t) + sizeof(double),
               "scores are stored as they lie");

static bool damaged(Error *error) {
    return FAIL(error, ERROR_INTERNAL, "a stored record of the pool is damaged");
}

double pool_prior_mean(const PoolState *pool, uint32_t arm) {
    return arm < pool->prior_mean_count ? pool->prior_means[arm] : NAN;
}

History pool_history(const PoolState *pool) {
    return (History){.arm_count = pool->roster.log.arm_count,
                     .task_count = pool->tasks.count,
                     .score_count = pool->score_count,
                     .scores = pool->scores,
                     .group_count = pool->groups.count,
                     .task_groups = pool->task_groups};
}

static bool apply_prior_mean(PoolState *pool, Decoder *in, Error *error) {
    const uint32_t arm = take_u32(in);
    if (arm >= pool->roster.log.arm_count) {
        return damaged(error);
    }
    if (!ARRAY_RESERVE(pool->prior_means, pool->prior_mean_capacity, (size_t)arm + 1, error)) {
        return false;
    }
    while (pool->prior_mean_count <= arm) {
        pool->prior_means[pool->prior_mean_count++] = NAN;
    }
    pool->prior_means[arm] = take_double(in);
    return true;
}

static bool apply_task(PoolState *pool, Decoder *in, Error *error) {
    const Text name = take_text(in);
    const Text group = take_text(in);
    uint32_t task = 0;
    if (!ARRAY_RESERVE(pool->task_groups, pool->task_capacity, pool->tasks.count + 1, error) ||
        !ids_intern(&pool->tasks, name, &task, error)) {
        return false;
    }
    pool->task_groups[task] = NO_INDEX;
    return group.data == NULL || ids_intern(&pool->groups, group, &pool->task_groups[task], error);
}

static bool apply_scores(PoolState *pool, Decoder *in, Error *error) {
    const Text bytes = take_text(in);
    const size_t end = pool->score_count + bytes.size / sizeof(Score);
    if (bytes.size == 0 || bytes.size % sizeof(Score) != 0) {
        return damaged(error);
    }
    if (!ARRAY_RESERVE(pool->scores, pool->score_capacity, end, error)) {
        return false;
    }
    memcpy(pool->scores + pool->score_count, bytes.data, bytes.size);
    for (; pool->score_count < end; pool->score_count++) {
        const Score *const cell = &pool->scores[pool->score_count];
        if (cell->arm >= pool->roster.log.arm_count || cell->task >= pool->tasks.count) {
            return damaged(error);
        }
    }
    return true;
}

static void drop_rows(PoolState *pool) {
    free(pool->rows);
    pool->rows = NULL;
}

static bool apply_kind(PoolState *pool, uint8_t kind, Decoder *in, Error *error) {
    switch (kind) {
    case RECORD_POOL_ORIGIN:
        pool->input = take_u64(in);
        pool->first_revision = take_u64(in);
        return true;
    case RECORD_PRIOR_MEAN:
        return apply_prior_mean(pool, in, error);
    case RECORD_BATCH:
        return ids_intern(&pool->batches, take_text(in), &(uint32_t){0}, error);
    case RECORD_TASK:
        return apply_task(pool, in, error);
    case RECORD_SCORES:
        return apply_scores(pool, in, error);
    case RECORD_FIT_REPLACED:
        return true;
    default:
        return stored_schedule_apply(&pool->roster, kind, in, error);
    }
}

static bool apply(void *state, Decoder *in, Error *error) {
    drop_rows(state);
    return apply_kind(state, take_u8(in), in, error) && decoder_ok(in, error);
}

static double *take_array(Decoder *in, size_t *count, Error *error) {
    *count = take_count(in, sizeof(double));
    double *const values = memory_new(*count, sizeof *values, error);
    if (values != NULL) {
        take_doubles(in, values, *count);
    }
    return values;
}

static void put_array(Buffer *out, const double *values, size_t count) {
    put_u32(out, (uint32_t)count);
    put_doubles(out, values, count);
}

static bool apply_fit(void *state, Decoder *in, Error *error) {
    PoolState *const pool = state;
    PriorFit *const fit = &pool->fit;
    prior_fit_free(fit);
    pool->fitted_arms = take_u32(in);
    pool->fitted_scores = take_u32(in);
    take_prior_summary(in, &fit->summary);
    size_t cells = 0;
    fit->rows = take_array(in, &cells, error);
    fit->tasks.values = fit->rows == NULL ? NULL : take_array(in, &fit->tasks.count, error);
    return fit->tasks.values != NULL && ((fit->summary.rank <= PRIOR_MAX_RANK &&
                                          cells == pool->fitted_arms * prior_width(&fit->summary) &&
                                          pool->fitted_arms <= pool->roster.log.arm_count &&
                                          pool->fitted_scores <= pool->score_count) ||
                                         damaged(error));
}

void pool_keep_fit(PriorFit *fit, Change *change) {
    PoolState *const pool = change->state;
    put_u8(change->records, RECORD_FIT_REPLACED);
    drop_rows(pool);
    prior_fit_free(&pool->fit);
    pool->fit = *fit;
    pool->fitted_arms = pool->roster.log.arm_count;
    pool->fitted_scores = pool->score_count;
    Buffer *const out = change->attachment;
    buffer_truncate(out, 0);
    put_u32(out, (uint32_t)pool->fitted_arms);
    put_u32(out, (uint32_t)pool->fitted_scores);
    put_prior_summary(out, &fit->summary);
    put_array(out, fit->rows, pool->fitted_arms * prior_width(&fit->summary));
    put_array(out, fit->tasks.values, fit->tasks.count);
    *fit = (PriorFit){0};
}

static void *create(Error *error) {
    return memory_new(1, sizeof(PoolState), error);
}

static void destroy(void *state) {
    PoolState *const pool = state;
    log_free(&pool->roster.log);
    free(pool->prior_means);
    ids_free(&pool->tasks);
    ids_free(&pool->groups);
    free(pool->task_groups);
    free(pool->scores);
    ids_free(&pool->batches);
    prior_fit_free(&pool->fit);
    free(pool->rows);
    free(pool);
}

static void summarize(const void *state, Summary *summary) {
    stored_schedule_summarize(&((const PoolState *)state)->roster, summary);
    summary->revision = pool_revision(state);
}

static size_t memory(const void *state) {
    const PoolState *const pool = state;
    const size_t rows = pool->fitted_arms + (pool->rows == NULL ? 0 : pool->roster.log.arm_count);
    const size_t doubles =
        pool->prior_mean_count + rows * prior_width(&pool->fit.summary) + pool->fit.tasks.count;
    return sizeof *pool + log_memory(&pool->roster.log) + doubles * sizeof(double) +
           ids_memory(&pool->tasks) + ids_memory(&pool->groups) + ids_memory(&pool->batches) +
           pool->tasks.count * sizeof *pool->task_groups + pool->score_count * sizeof(Score);
}

const Model POOL_MODEL = {.create = create,
                          .destroy = destroy,
                          .apply = apply,
                          .apply_attachment = apply_fit,
                          .summarize = summarize,
                          .memory = memory};

static size_t start_record(Change *change, uint8_t kind) {
    const size_t start = change->records->size;
    put_u8(change->records, kind);
    return start;
}

bool pool_keep_origin(Digest input, uint64_t first_revision, Change *change, Error *error) {
    const size_t start = start_record(change, RECORD_POOL_ORIGIN);
    put_u64(change->records, input);
    put_u64(change->records, first_revision);
    return change_apply(change, start, apply, error);
}

bool pool_keep_prior_mean(uint32_t arm, double prior_mean, Change *change, Error *error) {
    if (isnan(prior_mean) || prior_mean == pool_prior_mean(change->state, arm)) {
        return true;
    }
    const size_t start = start_record(change, RECORD_PRIOR_MEAN);
    put_u32(change->records, arm);
    put_double(change->records, prior_mean);
    return change_apply(change, start, apply, error);
}

bool pool_keep_batch(Digest batch, Change *change, Error *error) {
    const size_t start = start_record(change, RECORD_BATCH);
    put_text(change->records, (Text){(const char *)&batch, sizeof batch});
    return change_apply(change, start, apply, error);
}

bool pool_keep_task(Text task, Text group, uint32_t *number, Change *change, Error *error) {
    const PoolState *const pool = change->state;
    *number = ids_find(&pool->tasks, task);
    if (*number != NO_INDEX) {
        return true;
    }
    if (pool->tasks.count == LIMIT_HISTORY_TASKS) {
        return FAIL(error, ERROR_OVER_LIMIT, "a pool has at most %zu tasks", LIMIT_HISTORY_TASKS);
    }
    *number = (uint32_t)pool->tasks.count;
    const size_t start = start_record(change, RECORD_TASK);
    put_text(change->records, task);
    put_text(change->records, group);
    return change_apply(change, start, apply, error);
}

bool pool_keep_scores(const History *history, const uint32_t *arms, const uint32_t *tasks,
                      Change *change, Error *error) {
    if (((const PoolState *)change->state)->score_count + history->score_count >
        LIMIT_HISTORY_SCORES) {
        return FAIL(error, ERROR_OVER_LIMIT, "a pool has at most %zu scores", LIMIT_HISTORY_SCORES);
    }
    Score run[SCORES_PER_RECORD];
    size_t count = 0;
    bool ok = true;
    for (size_t index = 0; ok && index < history->score_count; index++) {
        const Score cell = history->scores[index];
        run[count] = (Score){arms[cell.arm], tasks[cell.task], cell.score};
        count += arms[cell.arm] != NO_INDEX;
        if (count == SCORES_PER_RECORD || (count > 0 && index + 1 == history->score_count)) {
            const size_t start = start_record(change, RECORD_SCORES);
            put_text(change->records, (Text){(const char *)run, count * sizeof *run});
            ok = change_apply(change, start, apply, error);
            count = 0;
        }
    }
    return ok;
}
