#include "client/demo/crowd.h"
#include "client/demo/sums.h"
#include "client/http/local_daemons.h"
#include "client/http/reply.h"
#include "client/http/scoreboard.h"
#include "client/terminal/files.h"
#include "client/terminal/method_options.h"
#include "client/terminal/ranking.h"
#include "client/terminal/signals.h"
#include "client/terminal/table_flags.h"
#include "common/base/limits.h"
#include "common/json/json_write.h"

#include <inttypes.h>
#include <math.h>

enum {
    HALVINGS = 4 /* the leader is shown at a sixteenth of the budget, an eighth, and so on */
};

static const char EXPERIMENT[] = "demo";

typedef struct {
    const char *path; /* NULL for a generated crowd */
    TableFlags table;
    const char *goal;
    const char *schedule;
    const char *estimator;
    uint64_t budget;
    uint64_t seed;
    bool serve;
    uint64_t checks;
    bool has_checks;

    DemoCrowd crowd;
    int decimals;
    ClientConnection connection;
    LocalDaemons daemons;
    Scoreboard scoreboard;
    uint64_t trials;
} Demo;

static uint32_t arm_of(const Demo *demo, const json_t *reply) {
    return ids_find(&demo->crowd.table.arms, text_of(reply_string(reply, "arm")));
}

static bool create_experiment(Demo *demo, Error *error) {
    Parameters form = {0};
    crowd_describe(&demo->crowd, &form);
    parameters_add(&form, "schedule", text_of(demo->schedule));
    parameters_add(&form, "goal", text_of(demo->goal));
    parameters_add_count(&form, "seed", demo->seed);
    if (demo->path == NULL) {
        parameters_add(&form, "reward_range", text_of("0,1"));
    }
    const bool ok = remote_call(&demo->connection.sampler,
                                &(RemoteCall){"PUT", EXPERIMENT, .form = &form}, error);
    parameters_free(&form);
    return ok;
}

static bool play_rounds(Demo *demo, uint64_t count, Error *error) {
    Buffer body = {0};
    JsonWriter json = json_writer(&body);
    json_begin_object(&json, NULL);
    json_put_count(&json, "count", count);
    json_end_object(&json);
    const RemoteCall call = {"POST", EXPERIMENT, "/rounds", .body = buffer_text(&body)};
    json_t *reply = NULL;
    const bool ok = buffer_ok(&body, error) &&
                    remote_call_json(&demo->connection.sampler, &call, &reply, error);
    buffer_free(&body);
    const json_t *const rounds = json_object_get(reply, "rounds");
    for (size_t i = 0; i < json_array_size(rounds); i++) {
        const json_t *const round = json_array_get(rounds, i);
        Random random = random_keyed(~demo->seed, demo->trials++);
        scoreboard_add(&demo->scoreboard, reply_count(round, "round"),
                       crowd_draw(&demo->crowd, arm_of(demo, round), &random), NULL);
    }
    json_decref(reply);
    return ok;
}

static bool add_checkpoint(Demo *demo, TextGrid *grid, Error *error) {
    if (!scoreboard_update(&demo->scoreboard, error)) {
        return false;
    }
    const json_t *const answer = demo->scoreboard.answer;
    const uint32_t arm = arm_of(demo, answer);
    text_grid_printf(grid, "%" PRIu64, demo->trials);
    if (arm == NO_INDEX) {
        text_grid_headings(grid, "none yet\t-\t-\t-");
        return true;
    }
    text_grid_printf(grid, "%s", reply_string(answer, "arm"));
    text_grid_printf(grid, "%s", percent_of(reply_number(answer, "probability_best")).text);
    text_grid_printf(grid, "%zu", crowd_rank(&demo->crowd, arm));
    text_grid_printf(grid, "%.*f", demo->decimals, crowd_regret(&demo->crowd, arm));
    return true;
}

static bool play_with_checkpoints(Demo *demo, TextGrid *grid, Error *error) {
    text_grid_headings(grid, "trials\tpick\tchance best\ttrue rank\tregret");
    bool ok = add_checkpoint(demo, grid, error);
    for (int halvings = HALVINGS; ok && halvings >= 0; halvings--) {
        const uint64_t count = (demo->budget >> halvings) - demo->trials;
        ok = count == 0 || (play_rounds(demo, count, error) && add_checkpoint(demo, grid, error));
    }
    return ok;
}

static void print_introduction(const Demo *demo) {
    const DemoCrowd *const crowd = &demo->crowd;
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

static bool print_outcome(const Demo *demo, double usual_regret, Error *error) {
    putchar('\n');
    if (!ranking_print_decision(demo->scoreboard.answer, error)) {
        return false;
    }
    const DemoCrowd *const crowd = &demo->crowd;
    const uint32_t arm = arm_of(demo, demo->scoreboard.answer);
    const int decimals = demo->decimals;
    putchar('\n');
    terminal_line("Recommended worker: %s", ids_get(&crowd->table.arms, arm).data);
    terminal_line("True rank:          %zu of %zu", crowd_rank(crowd, arm), crowd->entrants);
    terminal_line("Regret:             %.*f (mean score %.*f; best %.*f, average %.*f)", decimals,
                  crowd_regret(crowd, arm), decimals, crowd->means[arm], decimals, crowd->best_mean,
                  decimals, crowd->average_mean);
    terminal_line("Trials spent:       %" PRIu64 " (every worker on every task would be %zu)",
                  demo->trials, crowd->entrants * (crowd->table.tasks.count - crowd->past_tasks));
    putchar('\n');
    terminal_line("The usual way, equal shares of those trials and the best observed mean, has a");
    terminal_line("regret of %.*f on average. The above is one run: --seed gives another, and",
                  decimals, usual_regret);
    terminal_line("'blindpick replay' averages many.");
    return true;
}

static bool print_json(const Demo *demo, double usual_regret, Error *error) {
    const DemoCrowd *const crowd = &demo->crowd;
    const uint32_t arm = arm_of(demo, demo->scoreboard.answer);
    return reply_print_tree(
        json_pack("{sb sI sI ss sI sf sf sO}", "generated", demo->path == NULL, "arms",
                  (json_int_t)crowd->entrants, "trials", (json_int_t)demo->trials, "arm",
                  ids_get(&crowd->table.arms, arm).data, "true_rank",
                  (json_int_t)crowd_rank(crowd, arm), "regret", crowd_regret(crowd, arm),
                  "equal_shares_regret", usual_regret, "recommendation", demo->scoreboard.answer),
        error);
}

static bool check_answer(const Demo *demo, Error *error) {
    const json_t *const warnings = json_object_get(demo->scoreboard.answer, "warnings");
    const char *const why = json_string_value(json_array_get(warnings, 0));
    return arm_of(demo, demo->scoreboard.answer) != NO_INDEX ||
           FAIL(error, ERROR_INVALID, "this --budget gives no recommendation. %s",
                why == NULL ? "" : why);
}

static bool play(Demo *demo, Error *error) {
    const bool json = demo->connection.json;
    if (!json) {
        print_introduction(demo);
    }
    demo->decimals = decimals_for_span(fabs(demo->crowd.best_mean - demo->crowd.average_mean));
    Parameters query = {0};
    parameters_add(&query, "estimator", text_of(demo->estimator));
    parameters_add(&query, "display", text_of(json ? "false" : "true"));
    demo->scoreboard = (Scoreboard){&demo->connection, EXPERIMENT, .query = &query};
    TextGrid grid = {.alignment = "rlrrr"};
    double usual_regret = 0;
    const bool ok =
        create_experiment(demo, error) && play_with_checkpoints(demo, &grid, error) &&
        check_answer(demo, error) &&
        crowd_equal_shares_regret(&demo->crowd, demo->budget, demo->seed, &usual_regret, error) &&
        (json ? print_json(demo, usual_regret, error)
              : text_grid_print(&grid, error) && print_outcome(demo, usual_regret, error));
    text_grid_free(&grid);
    scoreboard_free(&demo->scoreboard);
    parameters_free(&query);
    return ok;
}

static bool gather_crowd(Demo *demo, Error *error) {
    demo->crowd.sign = strcmp(demo->goal, "minimize") == 0 ? -1 : 1;
    return demo->path == NULL
               ? crowd_generate(&demo->crowd, demo->seed, error)
               : crowd_read(&demo->crowd, demo->path, &demo->table.values, demo->seed, error);
}

static ExitCode execute(Demo *demo) {
    Error error;
    if (!demo->has_checks && !gather_crowd(demo, &error)) {
        return exit_report(&error);
    }
    const SumsOrder sums = {EXPERIMENT, demo->budget, demo->checks, demo->seed};
    signals_catch(STOP_NOW);
    bool ok = local_daemons_start(&demo->daemons, NULL, &demo->connection, &error) &&
              (demo->has_checks ? sums_play(&demo->connection, &sums, &error) : play(demo, &error));
    const bool interrupted = signals_stop_request() != STOP_NOT_ASKED;
    if (ok && demo->serve) {
        ok = local_daemons_serve(&demo->daemons, &demo->connection, EXPERIMENT, NULL, &error);
    }
    connection_close(&demo->connection);
    local_daemons_stop(&demo->daemons);
    return interrupted ? EXIT_INTERRUPTED : exit_code(ok, &error);
}

static ExitCode demo_command(int argc, char **argv) {
    Demo demo = {.goal = "maximize",
                 .schedule = "auto",
                 .estimator = "bayes",
                 .budget = 400,
                 .seed = 1,
                 .connection = connection_default()};
    const Option options[] = {
        {"serve", NULL, "leave the results page up, until Ctrl-C", .flag = &demo.serve},
        {"budget", "N", "trials to spend (default: 400)", .count = &demo.budget, .least = 1,
         .most = LIMIT_ROUNDS_PER_REQUEST},
        {"checks", "N", "play with answers in place of scores, and check N tasks",
         .count = &demo.checks, .given = &demo.has_checks},
        {"seed", "N", "for everything random (default: 1)", .count = &demo.seed},
        option_goal(&demo.goal),
        option_schedule(&demo.schedule),
        option_estimator(&demo.estimator),
        {"json", NULL, "print JSON, for programs", .flag = &demo.connection.json},
    };
    const OptionGroup groups[] = {OPTION_GROUP("Options", options),
                                  table_flags_group(&demo.table, NULL)};
    Arguments arguments;
    if (!options_parse(&COMMAND_DEMO, argc, argv, groups, COUNT_OF(groups), &arguments)) {
        return arguments.exit_code;
    }
    demo.path = arguments.operands[0];
    if (demo.has_checks &&
        (demo.path != NULL || strcmp(demo.goal, "maximize") != 0 ||
         strcmp(demo.schedule, "auto") != 0 || strcmp(demo.estimator, "bayes") != 0)) {
        return options_misuse(&COMMAND_DEMO, "--checks plays a generated crowd with the default "
                                             "methods; 'blindpick replay --checks' takes a file");
    }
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
                "blindpick demo --checks 25 --serve\n"
                "blindpick demo scores.csv --budget 1000",
    .run = demo_command,
};
