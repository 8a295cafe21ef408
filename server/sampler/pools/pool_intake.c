#include "server/sampler/pools/pool_intake.h"

#include "common/base/arena.h"
#include "server/sampler/pools/pool_prior.h"

#include <stdio.h>

bool pool_check_upload(const ArmUpload *upload, Error *error) {
    const ExperimentInput *const input = &upload->input;
    const char *const other = input->pool[0] != '\0'                       ? "pool"
                              : input->settings.kernel == KERNEL_PER_ROUND ? "dimension"
                                                                           : input->first_setting;
    return other == NULL ||
           FAIL(error, ERROR_UNKNOWN_FIELD, "'%s' is for an experiment, not for a pool", other);
}

static bool has_had(const PoolState *pool, Digest batch) {
    return ids_find(&pool->batches, (Text){(const char *)&batch, sizeof batch}) != NO_INDEX;
}

static bool check_shape(const Settings *own, const Settings *given, Error *error) {
    if (given->dimension > 0 && given->dimension != own->dimension) {
        return FAIL(error, ERROR_INVALID,
                    "'kernel' has %zu numbers in a row, and the pool's has %zu", given->dimension,
                    own->dimension);
    }
    const char *const extra = given->priced && !own->priced   ? "price"
                              : given->capped && !own->capped ? "max_pulls"
                                                              : NULL;
    return extra == NULL ||
           FAIL(error, ERROR_INVALID, "'%s' needs a pool that was created with it", extra);
}

static bool check_unchanged(const ScheduleLog *log, uint32_t arm, const Entry *given,
                            const Settings *shape, Error *error) {
    const size_t width = shape->dimension;
    return ((width == 0 ||
             memcmp(log->kernel + arm * width, given->kernel, width * sizeof(double)) == 0) &&
            (!shape->priced || log->prices[arm] == given->price) &&
            (given->max_pulls == 0 || log->arms[arm].max_pulls == given->max_pulls)) ||
           FAIL(error, ERROR_ARM_EXISTS,
                "arm '%.*s' exists with another kernel row, price or max_pulls",
                TEXT_ARGS(given->id));
}

static bool take_arm(const ExperimentInput *input, uint32_t given, uint32_t *arm, Change *change,
                     Error *error) {
    PoolState *const pool = change->state;
    const ScheduleLog *const log = &pool->roster.log;
    Entry entry = experiment_input_arm(input, given);
    if (*arm != NO_INDEX) {
        return check_unchanged(log, *arm, &entry, &input->settings, error);
    }
    const char *const lacking = log->settings.dimension != input->settings.dimension ? "kernel"
                                : log->settings.priced != input->settings.priced     ? "price"
                                                                                     : NULL;
    if (lacking != NULL) {
        return FAIL(error, ERROR_INVALID,
                    "arm '%.*s' is new, so it needs its '%s'; send that too, or add the arm first",
                    TEXT_ARGS(entry.id), lacking);
    }
    entry.max_pulls = entry.max_pulls == 0 ? (uint32_t)log->settings.max_pulls : entry.max_pulls;
    *arm = (uint32_t)log->arm_count;
    return schedule_publish(&pool->roster, &entry, change, error);
}

static bool are_counted(const IdTable *ids) {
    bool counted = true;
    for (uint32_t index = 0; counted && index < ids->count; index++) {
        char digits[16];
        snprintf(digits, sizeof digits, "%u", index);
        counted = text_equal(ids_get(ids, index), text_of(digits));
    }
    return counted;
}

/* Rows without ids are the pool's arms, in order. Only where those have no names may there be more.
 */
static bool take_arms(const ExperimentInput *input, uint32_t *arms, Change *change, Error *error) {
    const ScheduleLog *const log = &((const PoolState *)change->state)->roster.log;
    const bool by_position =
        input->is_history_by_position && are_counted(&input->arms) && !are_counted(&log->arm_ids);
    if (by_position && input->arms.count != log->arm_count) {
        return FAIL(
            error, ERROR_INVALID,
            "'history' has %zu rows without ids, and the pool has %zu arms; 'arms' can name them",
            input->arms.count, log->arm_count);
    }
    bool ok = check_shape(&log->settings, &input->settings, error);
    for (uint32_t given = 0; ok && given < input->arms.count; given++) {
        arms[given] = by_position ? given : ids_find(&log->arm_ids, ids_get(&input->arms, given));
        ok = take_arm(input, given, &arms[given], change, error) &&
             (input->prior_mean == NULL ||
              pool_keep_prior_mean(arms[given], input->prior_mean[given], change, error));
    }
    return ok;
}

/* Columns without names are new tasks, which go on counting where the pool's end. */
static bool take_tasks(const ExperimentInput *input, uint32_t *tasks, Change *change,
                       Error *error) {
    const IdTable *const known = &((const PoolState *)change->state)->tasks;
    size_t next = known->count;
    bool ok = true;
    for (uint32_t given = 0; ok && given < input->history_tasks.count; given++) {
        char digits[24];
        Text name = ids_get(&input->history_tasks, given);
        for (bool is_free = !input->is_history_by_position; !is_free;
             is_free = ids_find(known, name) == NO_INDEX) {
            snprintf(digits, sizeof digits, "%zu", next++);
            name = text_of(digits);
        }
        const uint32_t group =
            input->groups.of_task == NULL ? NO_INDEX : input->groups.of_task[given];
        ok = pool_keep_task(
            name, group == NO_INDEX ? text_of(NULL) : ids_get(&input->groups.names, group),
            &tasks[given], change, error);
    }
    return ok;
}

bool pool_take_upload(const ArmUpload *upload, Change *change, Error *error) {
    const ExperimentInput *const input = &upload->input;
    if (has_had(change->state, upload->digest)) {
        return true;
    }
    Arena arena = {0};
    uint32_t *const arms = ARENA_NEW(&arena, uint32_t, input->arms.count);
    uint32_t *const tasks = ARENA_NEW(&arena, uint32_t, input->history_tasks.count);
    const bool ok = arena_ok(&arena, error) && take_arms(input, arms, change, error) &&
                    take_tasks(input, tasks, change, error) &&
                    pool_keep_scores(&input->history, arms, tasks, change, error) &&
                    pool_keep_batch(upload->digest, change, error);
    arena_free(&arena);
    return ok && pool_prior_refresh(change, error);
}

static bool take_held_scores(const ScoreTable *table, Change *change, Error *error) {
    const PoolState *const pool = change->state;
    const History *const history = &table->history;
    const Digest digest = digest_add(digest_ids(digest_ids(0, &table->arms), &table->tasks),
                                     history->scores, history->score_count * sizeof(Score));
    if (history->score_count == 0 || has_had(pool, digest)) {
        return true;
    }
    Arena arena = {0};
    uint32_t *const arms = ARENA_NEW(&arena, uint32_t, table->arms.count);
    uint32_t *const tasks = ARENA_NEW(&arena, uint32_t, table->tasks.count);
    bool ok = arena_ok(&arena, error);
    for (uint32_t arm = 0; ok && arm < table->arms.count; arm++) {
        ok = schedule_find_arm(&pool->roster.log, ids_get(&table->arms, arm), &arms[arm], error);
    }
    for (uint32_t task = 0; ok && task < table->tasks.count; task++) {
        ok = pool_keep_task(ids_get(&table->tasks, task), text_of(NULL), &tasks[task], change,
                            error);
    }
    ok = ok && pool_keep_scores(history, arms, tasks, change, error) &&
         pool_keep_batch(digest, change, error);
    arena_free(&arena);
    return ok;
}

/* Newcomers' scores and prior means wait here until the arms are in the roster. */
typedef struct {
    Text newcomer;
    ScoreTable scores;
    Buffer prior_means; /* of ArmMean */
} HeldPast;

typedef struct {
    size_t arm;
    double prior_mean;
} ArmMean;

static bool hold_score(void *context, Text task, double score, Error *error) {
    HeldPast *const past = context;
    return scores_add_named(&past->scores, past->newcomer, task, score, error);
}

static bool hold_past(const ArmOwner *owner, Newcomer *newcomer, Error *error) {
    HeldPast *const past = owner->context;
    const PoolState *const pool = owner->change->state;
    const uint32_t known = ids_find(&pool->roster.log.arm_ids, newcomer->id);
    const ArmMean mean = {known == NO_INDEX ? pool->roster.log.arm_count : known,
                          newcomer->prior_mean};
    buffer_add(&past->prior_means, &mean, sizeof mean);
    past->newcomer = newcomer->id;
    return buffer_ok(&past->prior_means, error) &&
           newcomer_visit_scores(newcomer, &pool->tasks, hold_score, past, error);
}

bool pool_take_patch(const ArmPatch *patch, Change *change, Error *error) {
    HeldPast past = {0};
    ArmOwner owner = {&((PoolState *)change->state)->roster, change, hold_past, &past};
    bool ok =
        arm_patch_apply(patch, &owner, error) && take_held_scores(&past.scores, change, error);
    for (size_t at = 0; ok && at < past.prior_means.size; at += sizeof(ArmMean)) {
        ArmMean mean;
        memcpy(&mean, past.prior_means.data + at, sizeof mean);
        ok = pool_keep_prior_mean((uint32_t)mean.arm, mean.prior_mean, change, error);
    }
    const bool has_news = past.prior_means.size > 0 && change->records->size > 0;
    scores_free(&past.scores);
    buffer_free(&past.prior_means);
    return ok && (!has_news || pool_prior_refresh(change, error));
}

bool pool_describe(const PoolState *pool, const char *name, const ReadReport *report, Buffer *out,
                   Error *error) {
    const ScheduleLog *const log = &pool->roster.log;
    JsonWriter json = json_writer(out);
    json_begin_object(&json, NULL);
    json_put_string(&json, "name", name);
    json_put_string(&json, "id", pool->roster.id);
    json_put_count(&json, "arms", log->arm_count);
    json_put_count(&json, "active_arms", log->active_count);
    json_put_count(&json, "tasks", pool->tasks.count);
    json_put_count(&json, "scores", pool->score_count);
    json_put_count(&json, "dimension", log->settings.dimension);
    json_put_string(&json, "goal", GOAL_NAMES[log->settings.goal]);
    json_put_flag(&json, "priced", log->settings.priced);
    if (report != NULL) {
        read_report_write(report, &json);
    }
    json_end_object(&json);
    return buffer_ok(out, error);
}
