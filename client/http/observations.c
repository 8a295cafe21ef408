#include "client/http/observations.h"

#include "client/http/reply.h"
#include "client/http/row_upload.h"
#include "client/http/scoreboard.h"
#include "common/estimate/summary/reward.h"

#include <math.h>

static bool put_value(json_t *set, const char *arm, const char *task, json_t *value, Error *error) {
    if (json_object_get(set, arm) == NULL) {
        json_object_set_new(set, arm, json_object());
    }
    return json_object_set_new(json_object_get(set, arm), task, value) == 0 ||
           FAIL(error, ERROR_NO_MEMORY, "out of memory");
}

bool observations_put(json_t *set, const char *arm, const char *task, double score, Error *error) {
    return put_value(set, arm, task, reward_is_failure(score) ? json_false() : json_real(score),
                     error);
}

double observations_get(const json_t *set, const char *arm, const char *task) {
    const json_t *const tasks = json_object_get(set, arm);
    return json_is_false(json_object_get(tasks, task)) ? REWARD_FAILED : reply_number(tasks, task);
}

static bool hold_row(void *held, json_t *row, Error *error) {
    json_t *const reward = json_is_true(json_object_get(row, "failed"))
                               ? json_false()
                               : json_object_get(row, "reward");
    return put_value(held, reply_string(row, "arm"), reply_string(row, "task"),
                     reward == NULL ? json_null() : json_incref(reward), error);
}

bool observations_fetch(HeldObservations *observations, Error *error) {
    observations->held = json_object();
    return remote_export(observations->recommender, observations->experiment, "/observations",
                         hold_row, observations->held, error);
}

/* With `task` NULL, all of the arm's. */
static bool retract(HeldObservations *observations, const char *arm, const char *task,
                    Error *error) {
    Parameters query = {0};
    parameters_add(&query, "arm", text_of(arm));
    if (task != NULL) {
        parameters_add(&query, "task", text_of(task));
    }
    const RemoteCall call = {"DELETE", observations->experiment, "/observations", .query = &query};
    const bool ok = remote_call(observations->recommender, &call, error);
    parameters_free(&query);
    return ok;
}

static bool has_all(const json_t *sent, json_t *held) {
    const char *task = NULL;
    json_t *score = NULL;
    bool has = true;
    json_object_foreach(held, task, score) {
        has &= json_object_get(sent, task) != NULL;
    }
    return has;
}

/* Each retraction is a write of its own, so an arm that has none of another's is cleared in one. */
bool observations_retract(HeldObservations *observations, json_t *sent, const json_t *wanted,
                          GoneVisitor on_gone, void *context, size_t *count, Error *error) {
    const char *arm = NULL;
    json_t *tasks = NULL;
    bool ok = true;
    json_object_foreach(sent, arm, tasks) {
        json_t *const held = json_object_get(observations->held, arm);
        const bool clears = has_all(tasks, held);
        const size_t before = *count;
        const char *task = NULL;
        json_t *score = NULL;
        json_object_foreach(tasks, task, score) {
            if (ok && json_object_get(held, task) != NULL &&
                isnan(observations_get(wanted, arm, task))) {
                ++*count;
                ok = on_gone(context, arm, task, error) &&
                     (clears || retract(observations, arm, task, error));
            }
        }
        if (ok && clears && *count > before) {
            ok = retract(observations, arm, NULL, error);
            json_object_clear(held);
        }
    }
    return ok;
}

/* PUT, since a score may have been corrected, or retracted before. */
bool observations_send(HeldObservations *observations, json_t *wanted, Error *error) {
    RowUpload upload = {observations->recommender,
                        {"PUT", observations->experiment, .path = "/observations"},
                        .error = error};
    const char *arm = NULL;
    json_t *tasks = NULL;
    json_object_foreach(wanted, arm, tasks) {
        const char *task = NULL;
        json_t *score = NULL;
        json_object_foreach(tasks, task, score) {
            const double reward = observations_get(wanted, arm, task);
            if (observations_get(observations->held, arm, task) != reward &&
                row_upload_next(&upload)) {
                json_begin_object(&upload.json, NULL);
                json_put_string(&upload.json, "arm", arm);
                json_put_string(&upload.json, "task", task);
                scoreboard_put_reward(&upload.json, observations->answers, reward);
                json_end_object(&upload.json);
            }
        }
    }
    return row_upload_finish(&upload);
}

void observations_free(HeldObservations *observations) {
    json_decref(observations->held);
}
