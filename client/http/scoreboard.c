#include "client/http/scoreboard.h"

#include "client/http/carry.h"
#include "common/estimate/summary/reward.h"
#include "common/json/number.h"

#include <inttypes.h>

static void add_row(Buffer *sheet, uint64_t round, double reward) {
    buffer_printf(sheet, "%s%" PRIu64 ",%s,", sheet->size == 0 ? "round,failed,reward\n" : "",
                  round, reward_is_failure(reward) ? "true" : "");
    if (!reward_is_failure(reward)) {
        number_write_exact(sheet, reward);
    }
    buffer_add_string(sheet, "\n");
}

static bool send_sheet(const Scoreboard *scoreboard, const char *method, const Buffer *sheet,
                       Error *error) {
    const RemoteCall call = {method, scoreboard->experiment, "/feedback?decimal=point",
                             .body = buffer_text(sheet), .body_is_csv = true};
    return buffer_ok(sheet, error) &&
           (sheet->size == 0 || remote_call(&scoreboard->connection->recommender, &call, error));
}

void scoreboard_add(Scoreboard *scoreboard, uint64_t round, double reward) {
    add_row(&scoreboard->unsent, round, reward);
}

bool scoreboard_send(Scoreboard *scoreboard, Error *error) {
    const bool ok = send_sheet(scoreboard, "POST", &scoreboard->unsent, error);
    if (ok) {
        buffer_truncate(&scoreboard->unsent, 0);
    }
    return ok;
}

bool scoreboard_replace(const Scoreboard *scoreboard, uint64_t round, double reward, Error *error) {
    Buffer sheet = {0};
    add_row(&sheet, round, reward);
    const bool ok = send_sheet(scoreboard, "PUT", &sheet, error);
    buffer_free(&sheet);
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
