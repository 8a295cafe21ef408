#include "client/http/scoreboard.h"

#include "client/http/carry.h"
#include "client/terminal/files.h"
#include "common/json/number.h"

#include <inttypes.h>

#define HEADER "round,reward\n"

void scoreboard_add(Scoreboard *scoreboard, uint64_t round, double reward) {
    buffer_printf(&scoreboard->unsent, "%s%" PRIu64 ",", scoreboard->unsent.size == 0 ? HEADER : "",
                  round);
    number_write_exact(&scoreboard->unsent, reward);
    buffer_add_string(&scoreboard->unsent, "\n");
}

static bool post(const Scoreboard *scoreboard, const Buffer *sheet, Error *error) {
    const RemoteCall call = {"POST", scoreboard->experiment, "/feedback?decimal=point",
                             .body = buffer_text(sheet), .body_is_csv = true};
    return buffer_ok(sheet, error) &&
           remote_call(&scoreboard->connection->recommender, &call, error);
}

/* A sheet is refused whole. */
static bool post_each_row(const Scoreboard *scoreboard, Error *error) {
    Text rest = buffer_text(&scoreboard->unsent);
    file_next_line(&rest);
    bool ok = true;
    while (ok && rest.size > 0) {
        const Text row = file_next_line(&rest);
        Buffer sheet = {0};
        buffer_printf(&sheet, HEADER "%.*s\n", TEXT_ARGS(row));
        ok = post(scoreboard, &sheet, error) || error->kind == ERROR_ROUND_VOIDED;
        buffer_free(&sheet);
    }
    return ok;
}

bool scoreboard_send(Scoreboard *scoreboard, Error *error) {
    const bool ok = buffer_ok(&scoreboard->unsent, error) &&
                    (scoreboard->unsent.size == 0 || post(scoreboard, &scoreboard->unsent, error) ||
                     (error->kind == ERROR_ROUND_VOIDED && post_each_row(scoreboard, error)));
    if (ok) {
        buffer_truncate(&scoreboard->unsent, 0);
    }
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
