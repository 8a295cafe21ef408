#include "client/demo/crowd.h"
#include "client/files.h"
#include "client/local_daemons.h"
#include "client/method_options.h"
#include "client/ranking.h"
#include "client/reply.h"
#include "client/signals.h"
#include "client/table_flags.h"
#include "client/tally.h"
#include "common/base/limits.h"

#include <inttypes.h>
#include <math.h>

enum {
    HALVINGS = 4 /* the leader is shown at a sixteenth of the budget, an eighth, and so on */
};

typedef struct {
    const char *experiment;
    const char *schedule;
    const char *estimator;
    bool uses_history;
} Method;

static const Method BASELINE = {"equal-shares", "round_robin", "empirical", false};

typedef struct {
    const char *path; /* NULL for a generated crowd */
    TableFlags table;
    const char *goal;
    Method method;
    uint64_t budget;
    uint64_t seed;
    bool serve;
    Crowd crowd;
    Connection connection;
    LocalDaemons daemons;
} Demo;

/* One experiment on the crowd. */
typedef struct {
    Tally tally;
    Parameters query;
    uint64_t trials;
} Game;

static uint32_t arm_of(const Demo *demo, const json_t *reply) {
    return ids_find(&demo->crowd.table.arms, text_of(reply_string(reply, "arm")));
}

static bool game_start(Game *game, Demo *demo, const Method *method, Error *error) {
    const char *const name = method->experiment;
    *game = (Game){.tally = {&demo->connection, name, .query = &game->query}};
    parameters_add(&game->query, "estimator", text_of(method->estimator));
    Parameters form = {0};
    crowd_describe(&demo->crowd, method->uses_history, &form);
    parameters_add(&form, "schedule", text_of(method->schedule));
    parameters_add(&form, "goal", text_of(demo->goal));
    parameters_add_count(&form, "seed", demo->seed);
    const bool ok =
        remote_call(&demo->connection.sampler, &(Call){"PUT", name, .form = &form}, error);
    parameters_free(&form);
    return ok;
}

static bool game_play_until(Game *game, Demo *demo, uint64_t trials, Error *error) {
    if (trials > game->trials) {
        char body[64];
        snprintf(body, sizeof body, "{\"count\":%" PRIu64 "}", trials - game->trials);
        const Call call = {"POST", game->tally.experiment, "/rounds", .body = text_of(body)};
        json_t *reply = NULL;
        if (!remote_call_json(&demo->connection.sampler, &call, &reply, error)) {
            return false;
        }
        const json_t *const rounds = json_object_get(reply, "rounds");
        for (size_t i = 0; i < json_array_size(rounds); i++, game->trials++) {
            const json_t *const round = json_array_get(rounds, i);
            Random random = random_keyed(~demo->seed, game->trials);
            tally_add(&game->tally, reply_count(round, "round"),
                      crowd_draw(&demo->crowd, arm_of(demo, round), &random));
        }
        json_decref(reply);
    }
    return tally_update(&game->tally, error);
}

static void game_free(Game *game) {
    tally_free(&game->tally);
    parameters_free(&game->query);
}

static void add_checkpoint(Grid *grid, const Demo *demo, const Game *game) {
    const json_t *const answer = game->tally.answer;
    const uint32_t arm = arm_of(demo, answer);
    grid_printf(grid, "%" PRIu64, game->trials);
    if (arm == NO_INDEX) {
        grid_headings(grid, "none yet\t-\t-\t-");
        return;
    }
    grid_printf(grid, "%s", reply_string(answer, "arm"));
    grid_printf(grid, "%s", percent_of(reply_number(answer, "probability_best")).text);
    grid_printf(grid, "%zu", crowd_rank(&demo->crowd, arm));
    grid_printf(grid, "%.3g", crowd_regret(&demo->crowd, arm));
}

static bool play_with_checkpoints(Game *game, Demo *demo, Grid *grid, Error *error) {
    grid_headings(grid, "trials\tleader\tP(best)\ttrue rank\tregret");
    for (int halvings = HALVINGS + 1; halvings >= 0; halvings--) {
        const uint64_t trials = halvings > HALVINGS ? 0 : demo->budget >> halvings;
        if (game->tally.answer == NULL || trials > game->trials) {
            if (!game_play_until(game, demo, trials, error)) {
                return false;
            }
            add_checkpoint(grid, demo, game);
        }
    }
    return true;
}

static void print_introduction(const Demo *demo) {
    const Crowd *const crowd = &demo->crowd;
    const size_t tasks = crowd->table.tasks.count;
    terminal_line("%s: %zu workers and %zu tasks.",
                  demo->path == NULL ? "A generated crowd, not real data" : file_label(demo->path),
                  crowd->entrants, tasks);
    terminal_line("The platform knows their scores on %zu past tasks. A requester wants the best",
                  crowd->past_tasks);
    terminal_line("worker for the other %zu, pays for each trial, and keeps its scores to itself.",
                  tasks - crowd->past_tasks);
    putchar('\n');
    terminal_line("The sampler at %s assigns the tasks, and sees no score.",
                  demo->connection.sampler.url);
    terminal_line("The recommender at %s gets the scores, and names a leader.",
                  demo->connection.recommender.url);
    putchar('\n');
    fflush(stdout);
}

static void print_verdict(const Demo *demo, const Game *game, const Game *baseline) {
    const Crowd *const crowd = &demo->crowd;
    const uint32_t arm = arm_of(demo, game->tally.answer);
    const uint32_t rival = arm_of(demo, baseline->tally.answer);
    putchar('\n');
    terminal_line("Recommended worker: %s", ids_get(&crowd->table.arms, arm).data);
    terminal_line("True rank:          %zu of %zu", crowd_rank(crowd, arm), crowd->entrants);
    terminal_line(
        "Regret:             %.3g (its mean score is %.3g, the best %.3g, the average %.3g)",
        crowd_regret(crowd, arm), crowd->means[arm], crowd->best_mean, crowd->average_mean);
    terminal_line("Trials spent:       %" PRIu64 " (scoring every worker on every task takes %zu)",
                  game->trials, crowd->entrants * (crowd->table.tasks.count - crowd->past_tasks));
    if (rival != NO_INDEX) {
        putchar('\n');
        terminal_line("Sharing the same trials equally, and taking the best observed mean, picks");
        terminal_line("%s: true rank %zu, regret %.3g.", ids_get(&crowd->table.arms, rival).data,
                      crowd_rank(crowd, rival), crowd_regret(crowd, rival));
    }
    terminal_line("This is one run. --seed gives another, and 'blindpick replay' averages many.");
}

static json_t *describe_pick(const Demo *demo, const Game *game) {
    const Crowd *const crowd = &demo->crowd;
    const uint32_t arm = arm_of(demo, game->tally.answer);
    return arm == NO_INDEX
               ? json_null()
               : json_pack("{ss sI sf}", "arm", ids_get(&crowd->table.arms, arm).data, "true_rank",
                           (json_int_t)crowd_rank(crowd, arm), "regret", crowd_regret(crowd, arm));
}

static bool print_json(const Demo *demo, const Game *game, const Game *baseline, Error *error) {
    return reply_print_tree(json_pack("{sb sI sI so so sO}", "generated", demo->path == NULL,
                                      "arms", (json_int_t)demo->crowd.entrants, "trials",
                                      (json_int_t)game->trials, "pick", describe_pick(demo, game),
                                      "equal_shares", describe_pick(demo, baseline),
                                      "recommendation", game->tally.answer),
                            error);
}

static bool check_answer(const Demo *demo, const Game *game, Error *error) {
    const json_t *const warnings = json_object_get(game->tally.answer, "warnings");
    const char *const why = json_string_value(json_array_get(warnings, 0));
    return arm_of(demo, game->tally.answer) != NO_INDEX ||
           FAIL(error, ERROR_INVALID, "this --budget gives no recommendation. %s",
                why == NULL ? "" : why);
}

static bool play(Demo *demo, Error *error) {
    if (!demo->connection.json) {
        print_introduction(demo);
    }
    Game game = {0};
    Game baseline = {0};
    Grid grid = {.alignment = "rlrrr"};
    bool ok = game_start(&game, demo, &demo->method, error) &&
              play_with_checkpoints(&game, demo, &grid, error) &&
              check_answer(demo, &game, error) && game_start(&baseline, demo, &BASELINE, error) &&
              game_play_until(&baseline, demo, demo->budget, error) &&
              (demo->connection.json ? print_json(demo, &game, &baseline, error)
                                     : grid_print(&grid, error));
    if (ok && !demo->connection.json) {
        print_verdict(demo, &game, &baseline);
    }
    grid_free(&grid);
    game_free(&game);
    game_free(&baseline);
    return ok;
}

static bool gather_crowd(Demo *demo, Error *error) {
    demo->crowd.sign = strcmp(demo->goal, "minimize") == 0 ? -1 : 1;
    TableOptions options = {0};
    return demo->path == NULL
               ? crowd_generate(&demo->crowd, demo->seed, error)
               : table_flags_options(&demo->table, &options, error) &&
                     crowd_read(&demo->crowd, demo->path, &options, demo->seed, error);
}

static ExitCode execute(Demo *demo) {
    Error error;
    if (!gather_crowd(demo, &error)) {
        return exit_report(&error);
    }
    signals_catch(STOP_NOW);
    bool ok =
        local_daemons_start(&demo->daemons, NULL, &demo->connection, &error) && play(demo, &error);
    const bool interrupted = signals_stop_request() != STOP_NOT_ASKED;
    if (ok && demo->serve) {
        ok =
            local_daemons_serve(&demo->daemons, &demo->connection, demo->method.experiment, &error);
    }
    connection_close(&demo->connection);
    local_daemons_stop(&demo->daemons);
    return interrupted ? EXIT_INTERRUPTED : exit_code(ok, &error);
}

static ExitCode demo_command(int argc, char **argv) {
    Demo demo = {.goal = "maximize",
                 .method = {"demo", "auto", "bayes", true},
                 .budget = 400,
                 .seed = 1,
                 .connection = connection_default()};
    const Option options[] = {
        {"serve", NULL, "leave the results page up, until Ctrl-C", .flag = &demo.serve},
        {"budget", "N", "trials to spend (default: 400)", .count = &demo.budget, .least = 1,
         .most = LIMIT_ROUNDS_PER_REQUEST},
        {"seed", "N", "for everything random (default: 1)", .count = &demo.seed},
        option_goal(&demo.goal),
        option_schedule(&demo.method.schedule),
        option_estimator(&demo.method.estimator),
        {"json", NULL, "print JSON, for programs", .flag = &demo.connection.json},
    };
    const OptionGroup groups[] = {OPTION_GROUP("Options", options),
                                  table_flags_group(&demo.table, "Reading the scores", NULL)};
    Arguments arguments;
    if (!options_parse(&COMMAND_DEMO, argc, argv, groups, COUNT_OF(groups), &arguments)) {
        return arguments.exit_code;
    }
    demo.path = arguments.operands[0];
    const ExitCode code = execute(&demo);
    crowd_free(&demo.crowd);
    return code;
}

const Command COMMAND_DEMO = {
    .name = "demo",
    .operands = "[SCORES.csv]",
    .most_operands = 1,
    .summary = "start both daemons and play one experiment",
    .description =
        "Starts a sampler and a recommender on free ports and plays one experiment through them. "
        "Half of the tasks in SCORES.csv are the platform's history. A trial gives the arm's score "
        "on one of the others, drawn at random. Since all scores are known, the pick's true rank "
        "and regret can be shown.\n"
        "Without a file it generates a crowd. It leaves no process or file behind.",
    .examples = "blindpick demo --serve\n"
                "blindpick demo scores.csv --budget 1000",
    .run = demo_command,
};
