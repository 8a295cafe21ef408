/* From a file of answers to a ranking and labels, on daemons of the command's own. */
#include "client/commands/truth/checking.h"
#include "client/http/carry.h"
#include "client/http/gold_upload.h"
#include "client/http/json_ids.h"
#include "client/http/reply.h"
#include "client/http/row_upload.h"
#include "client/run/folder/journal.h"
#include "client/run/folder/record.h"
#include "client/terminal/answer_files.h"
#include "client/terminal/files.h"
#include "client/terminal/question_flags.h"
#include "client/terminal/ranking.h"
#include "client/terminal/signals.h"
#include "client/terminal/table_flags.h"
#include "common/table/answers/spelling.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <xxhash.h>

typedef struct {
    Subject subject;
    const char *gold_path;
    const char *labels_path;
    bool checks;
    bool serves;
    bool lists_passing;
    AnswerFile file;
    char folder[PATH_MAX];
    char name[32];   /* of the experiment, which follows from the answers */
    Journal journal; /* it stays empty, and keeps a second ranking out */
    LocalDaemons daemons;
} Ranking;

static void name_experiment(Ranking *ranking) {
    const AnswerFile *const file = &ranking->file;
    uint64_t hash = 0;
    for (const GivenAnswer *answer = file->answers; answer < file->answers + file->count;
         answer++) {
        const Text parts[] = {ids_get(&file->arms, answer->arm),
                              ids_get(&file->tasks, answer->task),
                              answer_set_get(&file->labels, answer->label).text};
        for (size_t part = 0; part < COUNT_OF(parts); part++) {
            hash = XXH3_64bits_withSeed(parts[part].data, parts[part].size, hash);
        }
        if (answer->group != NO_INDEX) {
            const Text group = ids_get(&file->groups, answer->group);
            hash = XXH3_64bits_withSeed(group.data, group.size, hash);
        }
    }
    snprintf(ranking->name, sizeof ranking->name, "answers-%016" PRIx64, hash);
    ranking->subject.name = ranking->name;
}

static bool create_experiment(Ranking *ranking, Error *error) {
    ClientConnection *const connection = &ranking->subject.connection;
    Buffer body = {0};
    JsonWriter json = json_writer(&body);
    json_begin_object(&json, NULL);
    json_put_id_table(&json, "arms", &ranking->file.arms);
    json_begin_array(&json, "reward_range");
    json_put_count(&json, NULL, 0);
    json_put_count(&json, NULL, 1);
    json_end_array(&json);
    json_end_object(&json);
    const RemoteCall call = {"PUT", ranking->name, .body = buffer_text(&body)};
    const bool ok = buffer_ok(&body, error) && remote_call(&connection->sampler, &call, error) &&
                    carry_all(connection, ranking->name, error);
    buffer_free(&body);
    return ok;
}

static bool send_answers(Ranking *ranking, Error *error) {
    const AnswerFile *const file = &ranking->file;
    RowUpload upload = {&ranking->subject.connection.recommender,
                        {"POST", ranking->name, .path = "/observations"},
                        .error = error};
    JsonWriter *const json = &upload.json;
    for (size_t index = 0; index < file->count && row_upload_next(&upload); index++) {
        const GivenAnswer *const answer = &file->answers[index];
        json_begin_object(json, NULL);
        json_put_text(json, "arm", ids_get(&file->arms, answer->arm));
        json_put_text(json, "task", ids_get(&file->tasks, answer->task));
        spelling_write(json, "answer", answer_set_get(&file->labels, answer->label));
        if (answer->group != NO_INDEX) {
            json_put_text(json, "group", ids_get(&file->groups, answer->group));
        }
        json_end_object(json);
    }
    return row_upload_finish(&upload);
}

/* The checks that were made on an earlier form of the file still hold. */
static bool inherit_gold(void *context, json_t *page, Error *error) {
    (void)page;
    Ranking *const ranking = context;
    Remote *const recommender = &ranking->subject.connection.recommender;
    Buffer text = recommender->reply; /* the next call would write over it */
    recommender->reply = (Buffer){0};
    const RemoteCall call = {"PUT", ranking->name, "/gold", .body = buffer_text(&text)};
    const bool ok = remote_call(recommender, &call, error);
    buffer_free(&text);
    return ok;
}

/* In the form of a run's, so that --state opens the folder for the other commands too. */
static bool write_record(const Ranking *ranking, Error *error) {
    json_t *const record =
        json_pack("{si ss ss s[s]}", "format", RUN_RECORD_FORMAT, "made_by", COMMAND_RANK.name,
                  "name", ranking->name, "notes", "The answers were read from a file.");
    const bool ok = record_replace_file(ranking->folder, RUN_RECORD_FILE, record, error);
    json_decref(record);
    return ok;
}

static bool load(Ranking *ranking, Error *error) {
    ClientConnection *const connection = &ranking->subject.connection;
    if (mkdir(ranking->folder, 0700) != 0 && errno != EEXIST) {
        return FAIL(error, ERROR_INTERNAL, "cannot make %s: %s; --state names another folder",
                    ranking->folder, strerror(errno));
    }
    json_t *record = NULL;
    bool ok =
        record_read(ranking->folder, &record, error) &&
        (record == NULL || strcmp(reply_string(record, "made_by"), COMMAND_RANK.name) == 0 ||
         FAIL(error, ERROR_EXPERIMENT_EXISTS, "%s is the folder of a run", ranking->folder)) &&
        journal_open(&ranking->journal, ranking->folder, error) &&
        local_daemons_start(&ranking->daemons, ranking->folder, connection, error);
    const char *const earlier = reply_string(record, "name");
    if (ok && strcmp(earlier, ranking->name) != 0) {
        const RemoteCall gold = {"GET", earlier, .path = "/gold"};
        const RemoteCall drop = {"DELETE", .experiment = earlier};
        ok = create_experiment(ranking, error) && send_answers(ranking, error) &&
             (record == NULL ||
              remote_pages(&connection->recommender, &gold, inherit_gold, ranking, error)) &&
             write_record(ranking, error) &&
             (record == NULL || remote_call(&connection->recommender, &drop, error));
    }
    json_decref(record);
    return ok && gold_upload(&connection->recommender, ranking->name, &ranking->file.gold,
                             &ranking->file.labels, error);
}

static bool conclude(Ranking *ranking, Error *error) {
    Subject *const subject = &ranking->subject;
    const bool is_json = subject->connection.json;
    json_t *recommendation = NULL;
    Buffer csv = {0};
    const bool ok =
        checking_recommend(subject, &recommendation, error) &&
        (is_json ? reply_print_json(buffer_text(&subject->connection.recommender.reply), error)
         : ranking->lists_passing ? ranking_print_passing(recommendation, error)
                                  : ranking_print(recommendation, error)) &&
        (ranking->labels_path == NULL ||
         (subject_fetch_list(subject, "labels", &csv, error) &&
          file_write(ranking->labels_path, buffer_text(&csv), error)));
    if (ok && !is_json && !ranking->lists_passing) {
        putchar('\n');
        if (ranking->labels_path != NULL) {
            terminal_line("The labels of %zu task%s are in %s.", ranking->file.tasks.count,
                          plural(ranking->file.tasks.count), ranking->labels_path);
        }
        const json_t *const checking = json_object_get(recommendation, "checking");
        terminal_line("%s keeps your checks.%s", ranking->folder,
                      reply_count(checking, "checked") < reply_count(checking, "tasks")
                          ? " Repeat the command with --check to make more."
                          : "");
    }
    json_decref(recommendation);
    buffer_free(&csv);
    return ok;
}

/* Gold under other ids than the answers' would otherwise be passed over in silence. */
static bool check_gold_is_used(const AnswerFile *file, Error *error) {
    const IdTable *const tasks = &file->gold.tasks;
    size_t idle = 0;
    for (uint32_t task = 0; task < tasks->count; task++) {
        idle += ids_find(&file->tasks, ids_get(tasks, task)) == NO_INDEX;
    }
    if (idle > 0 && idle == tasks->count) {
        error_set(error, ERROR_INVALID,
                  "no task with gold has an answer: the gold has tasks like '%s', and the answers "
                  "like '%s'",
                  ids_get(tasks, 0).data, ids_get(&file->tasks, 0).data);
        return FAIL_ADVISING(error, "; {task_column} names the answers' column of tasks");
    }
    if (idle > 0) {
        terminal_note("%zu of the %zu tasks with gold %s no answer", idle, (size_t)tasks->count,
                      idle == 1 ? "has" : "have");
    }
    return true;
}

static ExitCode rank(int argc, char **argv) {
    Ranking ranking = {.subject.connection = connection_default(), .journal.file = -1};
    Subject *const subject = &ranking.subject;
    const char *folder = NULL;
    uint64_t top = 0;
    const Option options[] = {
        {"labels", "FILE", "write each task's most likely answer here, as CSV",
         .string = &ranking.labels_path},
        {"gold", "FILE", "the right answers of some tasks", .string = &ranking.gold_path},
        {"group-column", "NAME", "the column of the tasks' groups (default: group)",
         .string = &ranking.file.group_column},
        {"check", NULL, "first check tasks yourself, as 'blindpick check' does",
         .flag = &ranking.checks},
        {"serve", NULL, "then serve the results page until Ctrl-C", .flag = &ranking.serves},
        {"state", "FOLDER", "where the checks are kept (default: FILE.blindpick)",
         .string = &folder},
        {"top", "N", "rows of the ranking (default: 10)", .count = &top, .least = 1},
        {"passing", NULL, "print only the arms that pass the threshold, one a line",
         .flag = &ranking.lists_passing},
        {"json", NULL, "print the recommendation as JSON", .flag = &subject->connection.json},
    };
    QuestionFlags question;
    TableFlags reading;
    const OptionGroup groups[] = {OPTION_GROUP("Options", options),
                                  question_flags_group(&question, "The question"),
                                  table_flags_group(&reading, NULL)};
    Arguments arguments;
    if (!options_parse(&COMMAND_RANK, argc, argv, groups, COUNT_OF(groups), &arguments)) {
        return arguments.exit_code;
    }
    const bool is_piped = strcmp(arguments.operands[0], "-") == 0;
    if ((is_piped && folder == NULL) ||
        (ranking.checks && (is_piped || subject->connection.json))) {
        return options_misuse(
            &COMMAND_RANK, "the FILE - needs --state, and --check goes with neither it nor --json");
    }
    if (ranking.labels_path != NULL && strcmp(ranking.labels_path, "-") == 0) {
        return options_misuse(&COMMAND_RANK,
                              "--labels needs a file: the ranking goes to standard output");
    }
    snprintf(ranking.folder, sizeof ranking.folder, folder == NULL ? "%s.blindpick" : "%s",
             folder == NULL ? arguments.operands[0] : folder);
    question_flags_add(&question, &subject->question);
    if (top > 0) {
        parameters_add_count(&subject->question, "top", top);
    }
    if (!subject->connection.json) {
        parameters_add(&subject->question, "display", text_of("true"));
    }
    Error error;
    bool ok = answer_files_read(&ranking.file, (const char *const *)arguments.operands,
                                arguments.count, &reading.values, ranking.gold_path, &error) &&
              check_gold_is_used(&ranking.file, &error);
    if (ok) {
        name_experiment(&ranking);
        signals_catch(STOP_NOW);
    }
    ok = ok && load(&ranking, &error) && (!ranking.checks || checking_run(subject, &error)) &&
         conclude(&ranking, &error) &&
         (!ranking.serves || local_daemons_serve(&ranking.daemons, &subject->connection,
                                                 ranking.name, &subject->question, &error));
    connection_close(&subject->connection);
    local_daemons_stop(&ranking.daemons);
    journal_close(&ranking.journal);
    answer_file_free(&ranking.file);
    parameters_free(&subject->question);
    return !ok && signals_stop_request() == STOP_NOW ? EXIT_INTERRUPTED : exit_code(ok, &error);
}

const Command COMMAND_RANK = {
    .name = "rank",
    .operands = "FILE...",
    .least_operands = 1,
    .most_operands = ANY_NUMBER,
    .summary = "rank workers or models from a file of their answers, and label the tasks",
    .description = "Reads rows of an arm, a task and an answer, such as a Mechanical Turk batch "
                   "file, and shows the ranking. A column of right answers counts as gold where it "
                   "is filled. It needs no daemon of yours, and nothing leaves this machine.",
    .examples = "blindpick rank batch.csv --tool mturk --labels labels.csv\n"
                "blindpick rank votes.csv --gold truth.csv --check\n"
                "blindpick rank votes.csv --threshold 0.8 --passing > allowed.txt",
    .run = rank,
};
