#include "client/run/schedule/arm_changes.h"

#include "client/terminal/terminal.h"
#include "common/base/arena.h"
#include "common/json/json_write.h"

#include <math.h>

typedef struct {
    const ScheduleLog *log;
    const ExperimentInput *input;
    bool *is_new;      /* by the input's arm */
    bool *is_old_task; /* by the history's task: an arm of the log has a score on it */
    bool sends_history;
} Newcomers;

static bool patch(Remote *sampler, const char *name, Buffer *body, Error *error) {
    const RemoteCall call = {"PATCH", name, "/arms", .body = buffer_text(body)};
    const bool ok = buffer_ok(body, error) && remote_call(sampler, &call, error);
    buffer_free(body);
    return ok;
}

/* A task that the file repeats has its last score. */
static void write_history(const Newcomers *newcomers, uint32_t arm, JsonWriter *json) {
    const History *const history = &newcomers->input->history;
    json_t *scores = json_object();
    for (const Score *score = history->scores; score < history->scores + history->score_count;
         score++) {
        if (score->arm == arm && newcomers->is_old_task[score->task] &&
            json_object_set_new(scores, ids_get(&newcomers->input->history_tasks, score->task).data,
                                json_real(score->score)) != 0) {
            json->out->failed = true;
        }
    }
    json_put_tree(json, "history", scores);
}

static void write_newcomer(const Newcomers *newcomers, uint32_t arm, JsonWriter *json) {
    const ExperimentInput *const input = newcomers->input;
    const Settings *const settings = &newcomers->log->settings;
    const size_t width = input->settings.dimension;
    json_begin_object(json, NULL);
    json_put_text(json, "arm", ids_get(&input->arms, arm));
    if (settings->kernel == KERNEL_FIXED && input->kernel != NULL) {
        json_put_exact_row(json, "kernel", input->kernel + arm * width, width);
    }
    if (newcomers->sends_history) {
        write_history(newcomers, arm, json);
    }
    if (settings->prior.from_prior_mean && input->prior_mean != NULL) {
        json_put_exact(json, "prior_mean", input->prior_mean[arm]);
    }
    if (input->prices != NULL) {
        json_put_exact(json, "price", input->prices[arm]);
    }
    if (input->max_pulls != NULL && input->max_pulls[arm] > 0) {
        json_put_count(json, "max_pulls", (uint64_t)input->max_pulls[arm]);
    }
    json_end_object(json);
}

static bool send_newcomers(Remote *sampler, const char *name, const Newcomers *newcomers,
                           Error *error) {
    Buffer body = {0};
    JsonWriter json = json_writer(&body);
    json_begin_object(&json, NULL);
    json_begin_array(&json, "add");
    for (uint32_t arm = 0; arm < newcomers->input->arms.count; arm++) {
        if (newcomers->is_new[arm]) {
            write_newcomer(newcomers, arm, &json);
        }
    }
    json_end_array(&json);
    json_end_object(&json);
    return patch(sampler, name, &body, error);
}

/* The sampler places a newcomer by the tasks of the history that it was first given, and refuses
 * others. Only it knows which those were. */
static bool add_newcomers(Remote *sampler, const char *name, Newcomers *newcomers, Error *error) {
    const History *const history = &newcomers->input->history;
    for (size_t i = 0; i < history->score_count; i++) {
        newcomers->is_old_task[history->scores[i].task] |=
            !newcomers->is_new[history->scores[i].arm];
    }
    if (send_newcomers(sampler, name, newcomers, error)) {
        return true;
    }
    if (!newcomers->sends_history || error->kind != ERROR_INVALID) {
        return false;
    }
    newcomers->sends_history = false;
    if (!send_newcomers(sampler, name, newcomers, error)) {
        return false;
    }
    terminal_note("the history has gained tasks, so the new arms start without theirs");
    return true;
}

static bool send_prices(Remote *sampler, const char *name, const ScheduleLog *log,
                        const ExperimentInput *input, bool *changed, Error *error) {
    Buffer body = {0};
    JsonWriter json = json_writer(&body);
    bool differs = false;
    json_begin_object(&json, NULL);
    json_begin_object(&json, "price");
    for (uint32_t arm = 0; arm < input->arms.count; arm++) {
        const uint32_t known = ids_find(&log->arm_ids, ids_get(&input->arms, arm));
        if (known != NO_INDEX && log->prices[known] != input->prices[arm]) {
            differs = true;
            json_put_key(&json, ids_get(&input->arms, arm));
            json_put_exact(&json, NULL, input->prices[arm]);
        }
    }
    json_end_object(&json);
    json_end_object(&json);
    *changed |= differs;
    const bool ok = !differs || patch(sampler, name, &body, error);
    buffer_free(&body);
    return ok;
}

/* What the input asks for that an experiment cannot take on later, or NULL. */
static const char *find_fixed_change(const ScheduleLog *log, const ExperimentInput *input) {
    if (input->prices != NULL && log->prices == NULL) {
        return "without prices";
    }
    for (uint32_t arm = 0; input->settings.capped && arm < input->arms.count; arm++) {
        const uint32_t known = ids_find(&log->arm_ids, ids_get(&input->arms, arm));
        if (known != NO_INDEX &&
            log->arms[known].max_pulls != experiment_input_arm(input, arm).max_pulls) {
            return "with another --max-pulls";
        }
    }
    return NULL;
}

bool arm_changes_add(Remote *sampler, const char *name, const ScheduleLog *log,
                     const ExperimentInput *input, bool *changed, Error *error) {
    const char *const fixed = find_fixed_change(log, input);
    if (fixed != NULL) {
        return FAIL(error, ERROR_EXPERIMENT_EXISTS,
                    "the experiment %s began %s. Name another folder with --state, and bring the "
                    "scores along by giving this one's trials.jsonl as --observed",
                    name, fixed);
    }
    Arena arena = {0};
    Newcomers newcomers = {log, input, ARENA_NEW(&arena, bool, input->arms.count),
                           ARENA_NEW(&arena, bool, input->history.task_count),
                           log->settings.prior.from_history && input->has_history};
    bool ok = arena_ok(&arena, error);
    *changed = false;
    for (uint32_t arm = 0; ok && arm < input->arms.count; arm++) {
        newcomers.is_new[arm] = ids_find(&log->arm_ids, ids_get(&input->arms, arm)) == NO_INDEX;
        *changed |= newcomers.is_new[arm];
    }
    ok = ok && (!*changed || add_newcomers(sampler, name, &newcomers, error)) &&
         (input->prices == NULL || send_prices(sampler, name, log, input, changed, error));
    arena_free(&arena);
    return ok;
}

bool arm_changes_retire(Remote *sampler, const char *name, const ScheduleLog *log,
                        const bool *wanted, bool *changed, Error *error) {
    Buffer body = {0};
    JsonWriter json = json_writer(&body);
    *changed = false;
    json_begin_object(&json, NULL);
    for (int restores = 0; restores <= 1; restores++) {
        json_begin_array(&json, restores ? "restore" : "retire");
        for (uint32_t arm = 0; arm < log->arm_count; arm++) {
            if (wanted[arm] == restores && log->arms[arm].retired == restores) {
                *changed = true;
                json_put_text(&json, NULL, ids_get(&log->arm_ids, arm));
            }
        }
        json_end_array(&json);
    }
    json_end_object(&json);
    const bool ok = !*changed || patch(sampler, name, &body, error);
    buffer_free(&body);
    return ok;
}
