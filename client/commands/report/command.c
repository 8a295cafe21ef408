#include "client/commands/report/report.h"

#include "client/http/reply.h"
#include "client/run/folder/run_folder.h"
#include "client/terminal/question_flags.h"
#include "common/base/memory.h"

static ExitCode report_command(int argc, char **argv) {
    const char *path = NULL;
    RunFolder run = {0};
    uint64_t top = 0;
    QuestionFlags question;
    const Option options[] = {
        {"out", "FILE", "where to write it; - is standard output", .string = &path},
        {"top", "N", "rows of the ranking, if more than 10000 are wanted", .count = &top},
        run_folder_option(&run),
    };
    const OptionGroup groups[] = {OPTION_GROUP("Options", options),
                                  question_flags_group(&question, "The question")};
    ClientConnection connection;
    Arguments arguments;
    if (!connection_parse(&connection, SIDE_RECOMMENDER, &COMMAND_REPORT, argc, argv, groups,
                          COUNT_OF(groups), &arguments)) {
        return arguments.exit_code;
    }
    if (arguments.count == 0 && run.path == NULL) {
        return options_misuse(&COMMAND_REPORT, "report needs NAME or --state");
    }
    if (path == NULL) {
        return options_misuse(&COMMAND_REPORT, "report needs --out FILE");
    }
    Parameters query = {0};
    question_flags_add(&question, &query);
    if (top > 0) {
        parameters_add_count(&query, "top", top);
    }
    const char *name = arguments.count == 0 ? NULL : arguments.operands[0];
    Error error;
    bool ok = run_folder_open(&run, &connection, &name, &query, &error) &&
              report_write(&connection, name, &query, run_folder_notes(&run), path, &error);
    run_folder_close(&run, &connection);
    parameters_free(&query);
    if (!ok && run.path == NULL) {
        connection_suggest_relay(&error);
    } else if (ok && strcmp(path, "-") != 0 && connection.json) {
        ok = reply_print_tree(json_pack("{s:o?}", "report", json_string(path)), &error);
    } else if (ok && strcmp(path, "-") != 0) {
        terminal_line("Wrote %s", path);
    }
    return connection_finish(&connection, ok, &error);
}

const Command COMMAND_REPORT = {
    .name = "report",
    .operands = "[NAME]",
    .least_operands = 0,
    .most_operands = 1,
    .summary = "write the decision as one HTML file, to hand on",
    .description = "Writes what the results page shows, with the ranking, the findings, the "
                   "method and its assumptions. The file stands alone: it holds no token, and "
                   "loads nothing. It does hold the arms' ids and estimates.",
    .examples = "blindpick report birds --out birds.html\n"
                "blindpick report --state blindpick-run --out choice.html --good-enough 0.01",
    .run = report_command,
};
