/* correct, retract and export: rewards that the recommender already has. */
#include "client/http/connection.h"
#include "client/http/json_ids.h"
#include "client/http/reply.h"
#include "client/run/folder/run_folder.h"
#include "client/terminal/files.h"
#include "common/json/json_write.h"
#include "common/table/cells/table_options.h"

#include <inttypes.h>

typedef struct {
    uint64_t round;
    char path[64];
} RewardRoute;

static bool read_round(const Command *command, const char *operand, RewardRoute *route) {
    Error error;
    if (!options_read_count(operand, 1, 0, &route->round, &error)) {
        options_misuse(command, "ROUND: %s", error.detail);
        return false;
    }
    snprintf(route->path, sizeof route->path, "/feedback/%" PRIu64, route->round);
    return true;
}

static bool print_correction(const RemoteCall *call, const json_t *reply, Error *error) {
    (void)error;
    if (json_object_get(reply, "answer") != NULL) {
        terminal_line("Trial %" PRIu64 " of %s now has that answer (%s).",
                      reply_count(reply, "round"), call->experiment, reply_string(reply, "status"));
        return true;
    }
    terminal_line("Trial %" PRIu64 " of %s now has the score %.15g (%s).",
                  reply_count(reply, "round"), call->experiment, reply_number(reply, "reward"),
                  reply_string(reply, "status"));
    return true;
}

static ExitCode correct(int argc, char **argv) {
    double reward = 0;
    bool has_reward = false;
    const char *answer = NULL;
    const Option options[] = {
        {"reward", "NUMBER", "the right reward", .number = &reward, .given = &has_reward},
        {"answer", "TEXT", "or what the arm really said", .string = &answer},
    };
    ClientConnection connection;
    Arguments arguments;
    if (!connection_parse(&connection, SIDE_RECOMMENDER, &COMMAND_CORRECT, argc, argv,
                          &OPTION_GROUP("Options", options), 1, &arguments)) {
        return arguments.exit_code;
    }
    RewardRoute route;
    if (!read_round(&COMMAND_CORRECT, arguments.operands[1], &route)) {
        return EXIT_USAGE;
    }
    if (has_reward == (answer != NULL)) {
        return options_misuse(&COMMAND_CORRECT, "correct needs --reward or --answer");
    }
    Buffer body = {0};
    JsonWriter json = json_writer(&body);
    json_begin_object(&json, NULL);
    Error error;
    bool ok = json_put_given_answer(&json, answer, &error);
    if (has_reward) {
        json_put_exact(&json, "reward", reward);
    }
    json_end_object(&json);
    const RemoteCall call = {"PUT", arguments.operands[0], route.path, .body = buffer_text(&body)};
    ok = ok && buffer_ok(&body, &error) &&
         connection_show(&connection, &connection.recommender, &call, print_correction, NULL,
                         &error);
    buffer_free(&body);
    return connection_finish(&connection, ok, &error);
}

const Command COMMAND_CORRECT = {
    .name = "correct",
    .operands = "NAME ROUND",
    .least_operands = 2,
    .most_operands = 2,
    .summary = "replace one reward",
    .description = "Replaces the reward of a round, or brings back one that was retracted.",
    .examples = "blindpick correct birds 17 --reward 0",
    .run = correct,
};

static ExitCode retract(int argc, char **argv) {
    ClientConnection connection;
    Arguments arguments;
    if (!connection_parse(&connection, SIDE_RECOMMENDER, &COMMAND_RETRACT, argc, argv, NULL, 0,
                          &arguments)) {
        return arguments.exit_code;
    }
    RewardRoute route;
    if (!read_round(&COMMAND_RETRACT, arguments.operands[1], &route)) {
        return EXIT_USAGE;
    }
    const RemoteCall call = {
        .method = "DELETE", .experiment = arguments.operands[0], .path = route.path};
    Error error;
    bool ok = remote_call(&connection.recommender, &call, &error);
    if (ok && connection.json) {
        ok = reply_print_tree(json_pack("{sI}", "retracted", (json_int_t)route.round), &error);
    } else if (ok) {
        terminal_line("Retracted the score of trial %" PRIu64 " of %s.", route.round,
                      call.experiment);
    }
    return connection_finish(&connection, ok, &error);
}

const Command COMMAND_RETRACT = {
    .name = "retract",
    .operands = "NAME ROUND",
    .least_operands = 2,
    .most_operands = 2,
    .summary = "take one reward back",
    .description = "Makes the round's reward missing. Sending the same feedback again does not "
                   "bring it back; 'blindpick correct' does.",
    .run = retract,
};

static bool export_csv(Remote *recommender, const char *name, const OptionGroup *style,
                       Error *error) {
    Parameters query = {0};
    parameters_add(&query, "format", text_of("csv"));
    parameters_add_options(&query, style);
    const RemoteCall call = {.experiment = name, .path = "/feedback", .query = &query};
    const bool ok = remote_call(recommender, &call, error) &&
                    file_print(buffer_text(&recommender->reply), error);
    parameters_free(&query);
    return ok;
}

/* Each page can be posted again as it is. */
static bool print_page(void *recommender, json_t *page, Error *error) {
    (void)page;
    return reply_print_json(buffer_text(&((Remote *)recommender)->reply), error);
}

static bool export_json(Remote *recommender, const char *name, Error *error) {
    return remote_pages(recommender, &(RemoteCall){.experiment = name, .path = "/feedback"},
                        print_page, recommender, error);
}

static ExitCode export(int argc, char **argv) {
    Dialect dialect = {0};
    bool has_mark = false;
    const Option options[] = {
        {"separator", "NAME", "comma, semicolon, tab or pipe (default: comma)",
         .string = &dialect.separator},
        {"decimal", "NAME", "point or comma (default: point)", .string = &dialect.decimal},
        {"bom", NULL, "start with a byte order mark, by which spreadsheets know UTF-8",
         .flag = &has_mark},
    };
    const OptionGroup style = OPTION_GROUP("Writing CSV", options);
    RunFolder run = {0};
    const Option place[] = {run_folder_option(&run)};
    const OptionGroup groups[] = {style, OPTION_GROUP("In place of NAME", place)};
    ClientConnection connection;
    Arguments arguments;
    if (!connection_parse(&connection, SIDE_RECOMMENDER, &COMMAND_EXPORT, argc, argv, groups,
                          COUNT_OF(groups), &arguments)) {
        return arguments.exit_code;
    }
    if (arguments.count == 0 && run.path == NULL) {
        return options_misuse(&COMMAND_EXPORT, "export needs NAME or --state");
    }
    if (connection.json && (dialect.separator != NULL || dialect.decimal != NULL || has_mark)) {
        return options_misuse(&COMMAND_EXPORT, "--separator, --decimal and --bom are for CSV");
    }
    const char *name = arguments.count == 0 ? NULL : arguments.operands[0];
    Error error;
    const bool ok = run_folder_open(&run, &connection, &name, NULL, &error) &&
                    (connection.json ? export_json(&connection.recommender, name, &error)
                                     : export_csv(&connection.recommender, name, &style, &error));
    run_folder_close(&run, &connection);
    return connection_finish(&connection, ok, &error);
}

const Command COMMAND_EXPORT = {
    .name = "export",
    .operands = "[NAME]",
    .least_operands = 0,
    .most_operands = 1,
    .summary = "write out all feedback",
    .description = "Writes the experiment's feedback as CSV, which 'blindpick feedback' reads "
                   "again. With --json it writes one document for each 100,000 rewards.",
    .examples = "blindpick export birds > feedback.csv\n"
                "blindpick export birds --bom --separator semicolon --decimal comma > german.csv",
    .run = export,
};
