#include "client/http/scoreboard.h"

#include "client/http/carry.h"
#include "client/http/reply.h"
#include "common/estimate/summary/reward.h"
#include "common/table/answers/spelling.h"

void scoreboard_put_reward(JsonWriter *json, const AnswerSet *answers, double reward) {
    if (reward_is_answer(reward)) {
        spelling_write(json, "answer", answer_set_get(answers, reward_label(reward)));
    } else if (reward_is_failure(reward)) {
        json_put_flag(json, "failed", true);
    } else {
        json_put_exact(json, "reward", reward);
    }
}

double scoreboard_reward_of(const json_t *row) {
    return json_is_true(json_object_get(row, "failed")) ? REWARD_FAILED
           : json_object_get(row, "answer") != NULL     ? reward_of_answer(0)
                                                        : reply_number(row, "reward");
}

static void add_row(const Scoreboard *scoreboard, Buffer *rows, uint64_t round, double reward,
                    const char *group) {
    buffer_add_string(rows, rows->size == 0 ? "[" : ",");
    JsonWriter json = json_writer(rows);
    json_begin_object(&json, NULL);
    json_put_count(&json, "round", round);
    scoreboard_put_reward(&json, scoreboard->answers, reward);
    if (group != NULL) {
        json_put_string(&json, "group", group);
    }
    json_end_object(&json);
}

/* It leaves the array open, since more may be added after a failure. */
static bool send_rows(const Scoreboard *scoreboard, const char *method, Buffer *rows,
                      Error *error) {
    const size_t size = rows->size;
    buffer_add(rows, "]", size > 0);
    if (!buffer_ok(rows, error)) {
        return false;
    }
    const RemoteCall call = {method, scoreboard->experiment, "/feedback",
                             .body = buffer_text(rows)};
    const bool ok = size == 0 || remote_call(&scoreboard->connection->recommender, &call, error);
    buffer_truncate(rows, size);
    return ok;
}

void scoreboard_add(Scoreboard *scoreboard, uint64_t round, double reward, const char *group) {
    add_row(scoreboard, &scoreboard->unsent, round, reward, group);
}

bool scoreboard_send(Scoreboard *scoreboard, Error *error) {
    const bool ok = send_rows(scoreboard, "POST", &scoreboard->unsent, error);
    if (ok) {
        buffer_truncate(&scoreboard->unsent, 0);
    }
    return ok;
}

bool scoreboard_replace(const Scoreboard *scoreboard, uint64_t round, double reward, Error *error) {
    Buffer rows = {0};
    add_row(scoreboard, &rows, round, reward, NULL);
    const bool ok = send_rows(scoreboard, "PUT", &rows, error);
    buffer_free(&rows);
    return ok;
}

bool scoreboard_ask(Scoreboard *scoreboard, Error *error) {
    const RemoteCall call = {"GET", scoreboard->experiment, "/recommendation",
                             .query = scoreboard->query};
    json_t *answer = NULL;
    if (!remote_call_json(&scoreboard->connection->recommender, &call, &answer, error)) {
        return false;
    }
    json_decref(scoreboard->answer);
    scoreboard->answer = answer;
    return true;
}

bool scoreboard_update(Scoreboard *scoreboard, Error *error) {
    return carry_all(scoreboard->connection, scoreboard->experiment, error) &&
           scoreboard_send(scoreboard, error) && scoreboard_ask(scoreboard, error);
}

void scoreboard_free(Scoreboard *scoreboard) {
    json_decref(scoreboard->answer);
    scoreboard->answer = NULL;
    buffer_free(&scoreboard->unsent);
}
