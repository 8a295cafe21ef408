#include "client/commands/truth/subject.h"
#include "client/http/reply.h"
#include "client/terminal/answer_files.h"
#include "common/table/answers/spelling.h"

#include <inttypes.h>

typedef struct {
    const char *task;
    const char *answer;
    bool retracts;
    bool replaces;
    TableOptions reading;
} GoldOrder;

static bool print_receipt(const RemoteCall *call, const json_t *reply, Error *error) {
    (void)call, (void)error;
    const bool dry_run = json_is_true(json_object_get(reply, "dry_run"));
    const uint64_t accepted = reply_count(reply, "accepted");
    const uint64_t duplicates = reply_count(reply, "duplicates");
    terminal_line("%s %" PRIu64 " right answer%s; %" PRIu64 " duplicate%s.%s",
                  dry_run ? "Would accept" : "Accepted", accepted, plural(accepted), duplicates,
                  plural(duplicates), dry_run ? " Nothing was stored." : "");
    return true;
}

static bool read_rows(const GoldOrder *order, const char *path, AnswerFile *rows, Error *error) {
    uint32_t label = 0;
    if (path == NULL) {
        return id_check(text_of(order->task), error) &&
               spelling_read_text(text_of(order->answer), &rows->labels, &label, error) &&
               answer_file_set_gold(rows, text_of(order->task), label, error);
    }
    const bool ok = gold_file_read(rows, path, &order->reading, error);
    if (ok && rows->skipped > 0) {
        terminal_note("left out %zu row%s without a right answer", rows->skipped,
                      plural(rows->skipped));
    }
    return ok;
}

/* The file is read here, since only this side knows a run's pseudonyms. */
static bool send_rows(Subject *subject, const GoldOrder *order, const char *path,
                      const Parameters *query, Error *error) {
    AnswerFile rows = {0};
    Buffer body = {0};
    bool ok = read_rows(order, path, &rows, error);
    JsonWriter json = json_writer(&body);
    json_begin_array(&json, NULL);
    for (uint32_t task = 0; ok && task < rows.gold.tasks.count; task++) {
        json_begin_object(&json, NULL);
        json_put_string(&json, "task",
                        subject_stored_task(subject, ids_get(&rows.gold.tasks, task).data));
        spelling_write(&json, "answer", answer_set_get(&rows.labels, rows.gold.items[task].label));
        json_end_object(&json);
    }
    json_end_array(&json);
    const RemoteCall call = {order->replaces ? "PUT" : "POST", subject->name, "/gold",
                             .query = query, .body = buffer_text(&body)};
    ClientConnection *const connection = &subject->connection;
    ok = ok && buffer_ok(&body, error) &&
         connection_show(connection, &connection->recommender, &call, print_receipt, NULL, error);
    answer_file_free(&rows);
    buffer_free(&body);
    return ok;
}

static bool retract(Subject *subject, const char *task, Parameters *query, Error *error) {
    parameters_add(query, "task", text_of(subject_stored_task(subject, task)));
    const RemoteCall call = {"DELETE", subject->name, "/gold", .query = query};
    if (!remote_call(&subject->connection.recommender, &call, error)) {
        return false;
    }
    if (subject->connection.json) {
        return reply_print_tree(json_pack("{ss}", "retracted", task), error);
    }
    terminal_line("Retracted the right answer of %s.", task);
    return true;
}

static ExitCode gold(int argc, char **argv) {
    GoldOrder order = {0};
    bool dry_run = false;
    bool hold = false;
    const char *id = NULL;
    const Option sent[] = {
        {"dry-run", NULL, "say what would be accepted, and store nothing", .flag = &dry_run},
        {"hold", NULL, "keep the gold though no schedule has been relayed yet", .flag = &hold},
        {"id", "ID", "refuse the gold unless the experiment has this id", .string = &id},
    };
    const Option own[] = {
        {"replace", NULL, "correct the right answers that tasks have", .flag = &order.replaces},
        {"task", "TASK", "one task, in place of FILE", .string = &order.task},
        {"answer", "TEXT", "its right answer", .string = &order.answer},
        {"retract", NULL, "take its right answer back", .flag = &order.retracts},
    };
    const Option reading[] = {
        {"task-column", "NAME", "the column of tasks", .string = &order.reading.task_column},
        {"gold-column", "NAME", "the column of right answers (default: gold, truth or answer)",
         .string = &order.reading.gold_column},
        {"where", "COLUMN=VALUE", "keep only the rows that have this value",
         .list = &order.reading.where},
        {"separator", "NAME", "comma, tab, semicolon, pipe or space (default: as the file shows)",
         .string = &order.reading.dialect.separator},
        {"tool", "NAME", "what wrote the file: label-studio or mturk",
         .string = &order.reading.tool},
    };
    const OptionGroup groups[] = {OPTION_GROUP("Options", sent), OPTION_GROUP("Options", own),
                                  OPTION_GROUP("Reading a table", reading)};
    Subject subject = {0};
    Arguments arguments;
    if (!subject_parse(&subject, &COMMAND_GOLD, argc, argv, groups, COUNT_OF(groups), &arguments)) {
        return arguments.exit_code;
    }
    const char *const path = arguments.operands[0];
    const int deeds = (order.answer != NULL) + order.retracts;
    if (deeds != (order.task != NULL) || (path != NULL && deeds > 0)) {
        return options_misuse(&COMMAND_GOLD,
                              "give either FILE, or --task with one of --answer and --retract");
    }
    Parameters query = {0};
    parameters_add_options(&query, &groups[0]);
    Error error;
    const bool ok = subject_open(&subject, &error) &&
                    (order.retracts              ? retract(&subject, order.task, &query, &error)
                     : path != NULL || deeds > 0 ? send_rows(&subject, &order, path, &query, &error)
                                                 : subject_print_list(&subject, "gold", &error));
    parameters_free(&query);
    if (!ok && error.kind == ERROR_REWARD_CONFLICT) {
        error_append(&error, "; --replace sets a new one");
    }
    return subject_finish(&subject, ok, &error);
}

const Command COMMAND_GOLD = {
    .name = "gold",
    .operands = "[NAME] [FILE]",
    .least_operands = 0,
    .most_operands = 2,
    .summary = "give the right answers of tasks, or list them",
    .description = "Sends the right answers in FILE, a table or JSON with a task and its answer in "
                   "each row: all of them or none. Without FILE or --task it writes those that the "
                   "recommender has, as CSV. The platform learns nothing of them.",
    .examples = "blindpick gold birds truth.csv\n"
                "blindpick gold birds --task photo-17 --answer wren --replace",
    .run = gold,
};
