#include "client/http/connection.h"
#include "client/http/reply.h"
#include "client/run/folder/run_folder.h"
#include "client/terminal/question_flags.h"
#include "client/terminal/ranking.h"

static bool show(const RemoteCall *call, const json_t *reply, Error *error) {
    (void)call;
    const bool ok = ranking_print(reply, error);
    ranking_print_revealed(reply);
    return ok;
}

static bool show_passing(const RemoteCall *call, const json_t *reply, Error *error) {
    (void)call;
    return ranking_print_passing(reply, error);
}

static ExitCode recommend_command(int argc, char **argv) {
    uint64_t top = 0;
    uint64_t through = 0;
    bool has_top = false;
    bool has_through = false;
    bool lists_passing = false;
    RunFolder run = {0};
    QuestionFlags question;
    const Option options[] = {
        {"top", "N", "rows of the ranking (default: 10)", .count = &top, .given = &has_top},
        {"through", "TRIAL", "answer as of this trial", .count = &through, .given = &has_through},
    };
    const Option output[] = {
        {"passing", NULL, "print only the arms that pass the threshold, one a line",
         .flag = &lists_passing},
    };
    const Option place[] = {run_folder_option(&run)};
    const OptionGroup groups[] = {question_flags_group(&question, "The question"),
                                  OPTION_GROUP("Options", options), OPTION_GROUP("Options", output),
                                  OPTION_GROUP("In place of NAME", place)};
    ClientConnection connection;
    Arguments arguments;
    if (!connection_parse(&connection, SIDE_RECOMMENDER, &COMMAND_RECOMMEND, argc, argv, groups,
                          COUNT_OF(groups), &arguments)) {
        return arguments.exit_code;
    }
    if (arguments.count == 0 && run.path == NULL) {
        return options_misuse(&COMMAND_RECOMMEND, "recommend needs NAME or --state");
    }
    Parameters query = {0};
    question_flags_add(&question, &query);
    parameters_add_options(&query, &groups[1]);
    if (!connection.json) {
        parameters_add(&query, "display", text_of("true"));
    }
    RemoteCall call = {"GET", arguments.count == 0 ? NULL : arguments.operands[0],
                       "/recommendation", .query = &query};
    json_t *reply = NULL;
    Error error;
    const bool ok = run_folder_open(&run, &connection, &call.experiment, &query, &error) &&
                    connection_show(&connection, &connection.recommender, &call,
                                    lists_passing ? show_passing : show, &reply, &error);
    run_folder_close(&run, &connection);
    const bool has_answer = *reply_string(reply, "arm") != '\0';
    json_decref(reply);
    parameters_free(&query);
    if (!ok && run.path == NULL) {
        connection_suggest_relay(&error);
    }
    const ExitCode code = connection_finish(&connection, ok, &error);
    return ok && !has_answer ? EXIT_NO_ANSWER : code;
}

const Command COMMAND_RECOMMEND = {
    .name = "recommend",
    .operands = "[NAME]",
    .least_operands = 0,
    .most_operands = 1,
    .summary = "name the best arm, and say how sure that is",
    .description = "Shows the pick, the verdict and the ranking. It can be asked at any time. The "
                   "exit status is 8 while the scores give no pick.",
    .examples = "blindpick recommend birds\n"
                "blindpick recommend birds --tolerance 0.02 --json\n"
                "blindpick recommend birds --threshold 0.8 --passing > allowed.txt\n"
                "blindpick recommend models --good-enough 0.01 --versus gpt-small",
    .run = recommend_command,
};
