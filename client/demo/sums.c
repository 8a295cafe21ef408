#include "client/demo/sums.h"

#include "client/http/carry.h"
#include "client/http/reply.h"
#include "client/http/scoreboard.h"
#include "client/terminal/ranking.h"
#include "common/base/random.h"
#include "common/json/json_write.h"

#include <inttypes.h>

enum {
    WORKERS = 8,
    TEAM = 4,
    CHECKS_AT_A_TIME = 5,
    LEAST_TERM = 100,
    TERMS = 900,
    SUMS = TERMS * TERMS,
    SUM_STRIDE = 500083 /* has no factor in common with SUMS, so no sum comes twice */
};

typedef struct {
    ClientConnection *connection;
    const SumsOrder *order;
    Scoreboard scoreboard;
    double accuracies[WORKERS];
    uint64_t tasks;
    uint64_t checked;
    double labels_right;
} Sums;

static long sum_of(const char *task) {
    char *plus = NULL;
    const long first = strtol(task, &plus, 10);
    return first + strtol(plus, NULL, 10);
}

static size_t worker_of(const json_t *reply) {
    const char *const dash = strrchr(reply_string(reply, "arm"), '-');
    return dash == NULL ? 0 : (strtoul(dash + 1, NULL, 10) - 1) % WORKERS;
}

static bool post(const Sums *sums, Remote *remote, const char *path, json_t *body, json_t **reply,
                 Error *error) {
    Buffer text = {0};
    JsonWriter json = json_writer(&text);
    json_put_tree(&json, NULL, body);
    const RemoteCall call = {path == NULL ? "PUT" : "POST", sums->order->experiment, path,
                             .body = buffer_text(&text)};
    const bool ok =
        buffer_ok(&text, error) && (reply == NULL ? remote_call(remote, &call, error)
                                                  : remote_call_json(remote, &call, reply, error));
    buffer_free(&text);
    return ok;
}

static bool hire(Sums *sums, Random *random, Error *error) {
    json_t *const arms = json_array();
    for (int worker = 0; worker < WORKERS; worker++) {
        sums->accuracies[worker] = 0.3 + 0.65 * random_uniform(random);
        json_array_append_new(arms, json_sprintf("worker-%d", worker + 1));
    }
    return post(sums, &sums->connection->sampler, NULL,
                json_pack("{so sI}", "arms", arms, "seed", (json_int_t)sums->order->seed), NULL,
                error);
}

/* Most who are wrong make the same slip, so agreement alone can mislead. */
static bool work(Sums *sums, Random *random, Error *error) {
    json_t *const tasks = json_array();
    const uint64_t first = random_below(random, SUMS);
    for (uint64_t task = 0; task < sums->tasks; task++) {
        const int terms = (int)((first + task * SUM_STRIDE) % SUMS);
        json_array_append_new(
            tasks, json_sprintf("%d+%d", LEAST_TERM + terms / TERMS, LEAST_TERM + terms % TERMS));
    }
    json_t *reply = NULL;
    const bool ok =
        post(sums, &sums->connection->sampler, "/rounds",
             json_pack("{so si}", "tasks", tasks, "arms_per_task", TEAM), &reply, error) &&
        carry_all(sums->connection, sums->order->experiment, error);
    const json_t *const rounds = json_object_get(reply, "rounds");
    json_t *const answers = json_array();
    for (size_t index = 0; index < json_array_size(rounds); index++) {
        const json_t *const round = json_array_get(rounds, index);
        const long slip = random_uniform(random) < 0.6 ? -10 : 1 + (long)random_below(random, 3);
        const bool is_right = random_uniform(random) < sums->accuracies[worker_of(round)];
        json_array_append_new(
            answers,
            json_pack("{sI sI}", "round", (json_int_t)reply_count(round, "round"), "answer",
                      (json_int_t)sum_of(reply_string(round, "task")) + (is_right ? 0 : slip)));
    }
    json_decref(reply);
    if (!ok) {
        json_decref(answers);
    }
    return ok && post(sums, &sums->connection->recommender, "/feedback", answers, NULL, error);
}

static bool fetch(const Sums *sums, const char *path, json_t **reply, Error *error) {
    return remote_call_json(&sums->connection->recommender,
                            &(RemoteCall){"GET", sums->order->experiment, .path = path}, reply,
                            error);
}

static bool check(Sums *sums, uint64_t count, Error *error) {
    char path[48];
    snprintf(path, sizeof path, "/checks?count=%" PRIu64, count);
    json_t *reply = NULL;
    if (!fetch(sums, path, &reply, error)) {
        return false;
    }
    const json_t *const checks = json_object_get(reply, "checks");
    json_t *const gold = json_array();
    for (size_t index = 0; index < json_array_size(checks); index++) {
        const char *const task = reply_string(json_array_get(checks, index), "task");
        json_array_append_new(
            gold, json_pack("{ss sI}", "task", task, "answer", (json_int_t)sum_of(task)));
    }
    json_decref(reply);
    sums->checked += count;
    return post(sums, &sums->connection->recommender, "/gold", gold, NULL, error);
}

static size_t true_rank(const Sums *sums) {
    size_t rank = 1;
    for (size_t other = 0; other < WORKERS; other++) {
        rank += sums->accuracies[other] > sums->accuracies[worker_of(sums->scoreboard.answer)];
    }
    return rank;
}

static bool add_checkpoint(Sums *sums, TextGrid *grid, Error *error) {
    json_t *reply = NULL;
    if (!scoreboard_ask(&sums->scoreboard, error) || !fetch(sums, "/labels", &reply, error)) {
        return false;
    }
    const json_t *const labels = json_object_get(reply, "labels");
    size_t right = 0;
    for (size_t index = 0; index < json_array_size(labels); index++) {
        const json_t *const label = json_array_get(labels, index);
        right += reply_number(label, "answer") == (double)sum_of(reply_string(label, "task"));
    }
    json_decref(reply);
    sums->labels_right = (double)right / (double)sums->tasks;
    const json_t *const answer = sums->scoreboard.answer;
    text_grid_printf(grid, "%" PRIu64, sums->checked);
    text_grid_printf(grid, "%s", reply_string(answer, "arm"));
    text_grid_printf(grid, "%s", percent_of(reply_number(answer, "probability_best")).text);
    text_grid_printf(grid, "%zu", true_rank(sums));
    text_grid_printf(grid, "%zu", right);
    return true;
}

/* A row at 0, 5, 10, 20, 40 checks and so on, and at the last. */
static bool check_with_checkpoints(Sums *sums, TextGrid *grid, Error *error) {
    const uint64_t wanted = sums->order->checks < sums->tasks ? sums->order->checks : sums->tasks;
    text_grid_headings(grid, "checks\tpick\tchance best\ttrue rank\tlabels right");
    bool ok = add_checkpoint(sums, grid, error);
    for (uint64_t shown = 0; ok && sums->checked < wanted;) {
        const uint64_t left = wanted - sums->checked;
        ok = check(sums, left < CHECKS_AT_A_TIME ? left : CHECKS_AT_A_TIME, error);
        if (ok && (sums->checked >= 2 * shown || sums->checked == wanted)) {
            shown = sums->checked;
            ok = add_checkpoint(sums, grid, error);
        }
    }
    return ok;
}

static bool print_story(const Sums *sums, TextGrid *grid, Error *error) {
    terminal_line("A generated crowd, not real data: %d workers, of whom %d do each of %" PRIu64
                  " sums.",
                  WORKERS, TEAM, sums->tasks);
    terminal_line(
        "The requester has their answers and no scores, and works out only the sums that");
    terminal_line("the recommender asks for. The sampler never learns which those are.");
    putchar('\n');
    const bool ok = text_grid_print(grid, error);
    putchar('\n');
    return ok && ranking_print_decision(sums->scoreboard.answer, error);
}

static bool print_json(const Sums *sums, Error *error) {
    return reply_print_tree(
        json_pack("{sb si sI sI ss sI sf sO}", "generated", true, "arms", WORKERS, "trials",
                  (json_int_t)sums->tasks * TEAM, "checks", (json_int_t)sums->checked, "arm",
                  reply_string(sums->scoreboard.answer, "arm"), "true_rank",
                  (json_int_t)true_rank(sums), "labels_right", sums->labels_right, "recommendation",
                  sums->scoreboard.answer),
        error);
}

bool sums_play(ClientConnection *connection, const SumsOrder *order, Error *error) {
    Parameters query = {0};
    parameters_add(&query, "tolerance", text_of("0.05"));
    parameters_add(&query, "display", text_of(connection->json ? "false" : "true"));
    Sums sums = {connection,
                 order,
                 {connection, order->experiment, .query = &query},
                 .tasks = order->trials / TEAM};
    Random random = random_keyed(~order->seed, 0);
    TextGrid grid = {.alignment = "rlrrr"};
    const bool ok =
        (sums.tasks > 0 ||
         FAIL(error, ERROR_INVALID, "--checks needs a --budget of %d at least", TEAM)) &&
        hire(&sums, &random, error) && work(&sums, &random, error) &&
        check_with_checkpoints(&sums, &grid, error) &&
        (connection->json ? print_json(&sums, error) : print_story(&sums, &grid, error));
    text_grid_free(&grid);
    scoreboard_free(&sums.scoreboard);
    parameters_free(&query);
    return ok;
}
