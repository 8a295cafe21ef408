/* checks and labels: what the recommender makes of the tasks. */
#include "client/commands/truth/subject.h"
#include "client/http/reply.h"
#include "client/terminal/question_flags.h"

#include <inttypes.h>

static bool print_checks(const json_t *checks, Error *error) {
    if (json_array_size(checks) == 0) {
        terminal_line("No task with an answer is left to check.");
        return true;
    }
    TextGrid grid = {.alignment = "ll"};
    Buffer said = {0};
    bool ok = true;
    text_grid_headings(&grid, "Task\tAnswers, and how many gave each");
    for (size_t index = 0; ok && index < json_array_size(checks); index++) {
        const json_t *const check = json_array_get(checks, index);
        const json_t *const answers = json_object_get(check, "answers");
        buffer_truncate(&said, 0);
        for (size_t place = 0; place < json_array_size(answers); place++) {
            const json_t *const answer = json_array_get(answers, place);
            buffer_add_string(&said, place > 0 ? ", " : "");
            answer_write_text(&said, json_object_get(answer, "answer"));
            buffer_printf(&said, " (%" PRIu64 ")", reply_count(answer, "count"));
        }
        ok = buffer_ok(&said, error);
        text_grid_text(&grid, text_of(reply_string(check, "task")));
        text_grid_text(&grid, buffer_text(&said));
    }
    buffer_free(&said);
    ok = ok && text_grid_print(&grid, error);
    text_grid_free(&grid);
    return ok;
}

static bool show_checks(Subject *subject, uint64_t count, Error *error) {
    json_t *reply = NULL;
    bool ok = subject_fetch_checks(subject, count, &reply, error);
    const json_t *const checks = json_object_get(reply, "checks");
    for (size_t index = 0; index < json_array_size(checks); index++) {
        json_t *const check = json_array_get(checks, index);
        json_object_set_new(check, "task",
                            json_string(subject_shown_task(subject, reply_string(check, "task"))));
    }
    ok = ok && (subject->connection.json ? reply_print_tree(json_incref(reply), error)
                                         : print_checks(checks, error));
    json_decref(reply);
    return ok;
}

static ExitCode checks(int argc, char **argv) {
    uint64_t count = 10;
    QuestionFlags question;
    const Option options[] = {
        {"count", "N", "how many tasks (default: 10)", .count = &count, .least = 1}};
    const OptionGroup groups[] = {OPTION_GROUP("Options", options),
                                  question_flags_group(&question, "The question")};
    Subject subject = {0};
    Arguments arguments;
    if (!subject_parse(&subject, &COMMAND_CHECKS, argc, argv, groups, COUNT_OF(groups),
                       &arguments)) {
        return arguments.exit_code;
    }
    question_flags_add(&question, &subject.question);
    Error error;
    const bool ok = subject_open(&subject, &error) && show_checks(&subject, count, &error);
    return subject_finish(&subject, ok, &error);
}

const Command COMMAND_CHECKS = {
    .name = "checks",
    .operands = "[NAME]",
    .least_operands = 0,
    .most_operands = 1,
    .summary = "list the tasks whose right answer is most worth finding out",
    .description = "Lists unchecked tasks with their answers, the most telling first. 'blindpick "
                   "gold' takes what you find out, and 'blindpick check' does both in turn.",
    .examples = "blindpick checks birds --count 25 --json",
    .run = checks,
};

static ExitCode labels(int argc, char **argv) {
    uint64_t since = 0;
    const Option options[] = {{"since", "TRIAL", "count only the answers from this trial on",
                               .count = &since, .least = 1}};
    const OptionGroup groups[] = {OPTION_GROUP("Options", options)};
    Subject subject = {0};
    Arguments arguments;
    if (!subject_parse(&subject, &COMMAND_LABELS, argc, argv, groups, COUNT_OF(groups),
                       &arguments)) {
        return arguments.exit_code;
    }
    parameters_add_options(&subject.question, &groups[0]);
    Error error;
    const bool ok =
        subject_open(&subject, &error) && subject_print_list(&subject, "labels", &error);
    return subject_finish(&subject, ok, &error);
}

const Command COMMAND_LABELS = {
    .name = "labels",
    .operands = "[NAME]",
    .least_operands = 0,
    .most_operands = 1,
    .summary = "write out each task's most likely answer",
    .description = "Writes CSV with each task's most likely answer, its chance of being right, and "
                   "whether it was checked. With --json it writes one document for each page.",
    .examples = "blindpick labels birds > labels.csv",
    .run = labels,
};
