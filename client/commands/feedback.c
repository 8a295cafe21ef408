#include "client/http/connection.h"
#include "client/http/json_ids.h"
#include "client/http/reply.h"
#include "client/terminal/files.h"
#include "client/terminal/reading_print.h"
#include "client/terminal/score_files.h"
#include "client/terminal/table_flags.h"
#include "common/json/json_write.h"
#include "common/table/cells/encoding.h"

#include <inttypes.h>

/* One reward from the command line. */
typedef struct {
    uint64_t round;
    const char *task;
    const char *arm;
    double reward;
    bool has_reward;
    const char *answer;
    bool has_failed;
} Single;

static bool write_single(const Single *single, Buffer *body, Error *error) {
    JsonWriter json = json_writer(body);
    json_begin_object(&json, NULL);
    if (single->has_reward) {
        json_put_exact(&json, "reward", single->reward);
    }
    if (single->has_failed) {
        json_put_flag(&json, "failed", true);
    }
    if (single->round > 0) {
        json_put_count(&json, "round", single->round);
    }
    const bool ok = json_put_given_answer(&json, single->answer, error) &&
                    json_put_given_id(&json, "task", single->task, error) &&
                    json_put_given_id(&json, "arm", single->arm, error);
    json_end_object(&json);
    return ok && buffer_ok(body, error);
}

/* A table's title may start with a bracket, but not with a brace or with brackets alone. */
static bool is_json(const Buffer *content) {
    const char *const start = encoding_skip_mark(buffer_text(content)).data;
    const char first = start[strspn(start, "[ \t\r\n")];
    return first == '{' || first == ']';
}

static bool print_listed(const json_t *reply, const char *list, const char *count_member,
                         const char *heading, Error *error) {
    static const char *const MEMBERS[] = {"row", "line", "detail", NULL};
    const uint64_t count = reply_count(reply, count_member);
    if (count == 0) {
        return true;
    }
    printf("\n%s %" PRIu64 " %srow%s:\n", heading, count,
           strcmp(list, "problems") == 0 ? "bad " : "", plural(count));
    return reply_print_rows(json_object_get(reply, list), MEMBERS, "rrl", error);
}

static bool print_counts(const RemoteCall *call, const json_t *reply, Error *error) {
    static const char *const EXTRAS[] = {"uncounted", "held", "skipped"};
    if (!reading_print_feedback(reply, error)) {
        return false;
    }
    const bool dry_run = json_is_true(json_object_get(reply, "dry_run"));
    const uint64_t accepted = reply_count(reply, "accepted");
    const uint64_t duplicates = reply_count(reply, "duplicates");
    printf("%s %" PRIu64 " score%s; %" PRIu64 " duplicate%s", dry_run ? "Would accept" : "Accepted",
           accepted, plural(accepted), duplicates, plural(duplicates));
    for (size_t i = 0; i < COUNT_OF(EXTRAS); i++) {
        if (reply_count(reply, EXTRAS[i]) > 0) {
            printf("; %" PRIu64 " %s", reply_count(reply, EXTRAS[i]), EXTRAS[i]);
        }
    }
    puts(dry_run ? ". Nothing was stored." : ".");
    if (json_is_true(json_object_get(reply, "new_experiment"))) {
        terminal_line("No schedule has arrived under the name %s; check its spelling.",
                      call->experiment);
    }
    return print_listed(reply, "doubts", "doubt_count", "As things stand, the schedule cannot fit",
                        error) &&
           print_listed(reply, "problems", "problem_count", "It would be refused, for", error);
}

typedef struct {
    ClientConnection *connection;
    const char *experiment;
    bool observed;
    const OptionGroup *query[2];
    bool has_bad_rows;
} Sending;

/* `arm` is NULL, or that of every row. */
static bool send_body(Sending *sending, const Buffer *body, const char *arm, Error *error) {
    Parameters query = {0};
    parameters_add_options(&query, sending->query[0]);
    parameters_add_options(&query, sending->query[1]);
    if (arm != NULL) {
        parameters_add(&query, "arm", text_of(arm));
    }
    const RemoteCall call = {"POST",
                             sending->experiment,
                             sending->observed ? "/observations" : "/feedback",
                             .query = &query,
                             .body = buffer_text(body),
                             .body_is_csv = !is_json(body)};
    json_t *reply = NULL;
    ClientConnection *const connection = sending->connection;
    const bool ok =
        connection_show(connection, &connection->recommender, &call, print_counts, &reply, error);
    sending->has_bad_rows = sending->has_bad_rows || reply_count(reply, "problem_count") > 0;
    json_decref(reply);
    parameters_free(&query);
    return ok;
}

static bool send_files(Sending *sending, const char *path, const char *tool, const char *arm,
                       Error *error) {
    ScorePaths found = {0};
    Buffer body = {0};
    bool ok = score_paths_add(&found, path, tool, error);
    for (uint32_t index = 0; ok && index < found.paths.count; index++) {
        const char *const file = ids_get(&found.paths, index).data;
        buffer_truncate(&body, 0);
        ok = file_read(file, &body, error) &&
             (send_body(sending, &body, arm != NULL ? arm : score_paths_arm(&found, index, tool),
                        error) ||
              (found.has_folder && FAIL_AT(error, "%s", file)));
    }
    buffer_free(&body);
    score_paths_free(&found);
    return ok;
}

static void add_advice(bool observed, Error *error) {
    connection_suggest_relay(error);
    if (error->kind == ERROR_ROUND_NOT_IMPORTED) {
        error_append(
            error,
            "; --hold keeps it until then, and --observed takes work that was never scheduled");
    } else if (error->kind == ERROR_REWARD_CONFLICT && !observed) {
        error_append(error, "; 'blindpick correct' sets a new one");
    }
}

static ExitCode feedback(int argc, char **argv) {
    Single single = {0};
    bool hold = false;
    bool dry_run = false;
    bool observed = false;
    const char *id = NULL;
    FeedbackFlags layout;
    const Option options[] = {
        {"dry-run", NULL, "show the first rows as read, list every bad one, and store nothing",
         .flag = &dry_run},
        {"hold", NULL, "keep rewards whose rounds have not been relayed yet", .flag = &hold},
        {"id", "ID", "refuse the rewards unless the experiment has this id", .string = &id},
    };
    const Option kind[] = {
        {"observed", NULL, "the rewards are from outside the schedule, each with its arm and task",
         .flag = &observed},
    };
    const Option one[] = {
        {"reward", "NUMBER", "the reward", .number = &single.reward, .given = &single.has_reward},
        {"answer", "TEXT", "in place of --reward: what the arm said", .string = &single.answer},
        {"failed", NULL, "in place of --reward: the trial was run, and gave no score",
         .flag = &single.has_failed},
        {"round", "N", "its round", .count = &single.round, .least = 1},
        {"task", "TASK", "or its task", .string = &single.task},
        {"arm", "ARM", "its arm, where the task has several; or the arm of all of FILE",
         .string = &single.arm},
    };
    const OptionGroup groups[] = {OPTION_GROUP("Options", options), OPTION_GROUP("Options", kind),
                                  feedback_flags_group(&layout, "Reading a table"),
                                  OPTION_GROUP("One reward, in place of FILE", one)};
    ClientConnection connection;
    Arguments arguments;
    if (!connection_parse(&connection, SIDE_RECOMMENDER, &COMMAND_FEEDBACK, argc, argv, groups,
                          COUNT_OF(groups), &arguments)) {
        return arguments.exit_code;
    }
    const bool has_address = single.round > 0 || single.task != NULL;
    const int outcomes = single.has_reward + (single.answer != NULL) + single.has_failed;
    if (arguments.count == 2 ? outcomes > 0 || has_address : outcomes != 1 || !has_address) {
        return options_misuse(
            &COMMAND_FEEDBACK,
            "give either FILE, or one of --reward, --answer and --failed with --round or --task");
    }
    Sending sending = {
        &connection, arguments.operands[0], observed, {&groups[0], &groups[2]}, false};
    Buffer body = {0};
    Error error;
    const bool ok =
        arguments.count == 1
            ? write_single(&single, &body, &error) && send_body(&sending, &body, NULL, &error)
            : send_files(&sending, arguments.operands[1], layout.tool, single.arm, &error);
    buffer_free(&body);
    if (!ok) {
        add_advice(observed, &error);
    }
    const ExitCode code = connection_finish(&connection, ok, &error);
    return ok && sending.has_bad_rows ? EXIT_BAD_INPUT : code;
}

const Command COMMAND_FEEDBACK = {
    .name = "feedback",
    .operands = "NAME [FILE]",
    .least_operands = 1,
    .most_operands = 2,
    .summary = "give rewards or answers to the recommender",
    .description =
        "Sends the rewards in FILE, a table, JSON or JSON Lines, to the recommender: all of them "
        "or "
        "none. The FILE - is standard input, and with --tool a folder is sent file by file. A row "
        "names its round, or its task and arm. "
        "Sending a reward twice does no harm.",
    .examples = "blindpick feedback birds graded.csv --reward-column correct --dry-run\n"
                "blindpick feedback llms results/ --tool lm-eval --observed\n"
                "blindpick feedback birds --round 17 --reward 1",
    .run = feedback,
};
