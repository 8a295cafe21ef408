#include "client/commands/truth/subject.h"

#include "client/http/reply.h"
#include "client/run/folder/task_names.h"
#include "client/terminal/files.h"
#include "common/json/json_write.h"
#include "common/table/cells/csv_write.h"

enum {
    MOST_OWN_GROUPS = 4
};

bool subject_parse(Subject *subject, const Command *command, int argc, char **argv,
                   const OptionGroup *groups, size_t group_count, Arguments *arguments) {
    const Option place[] = {run_folder_option(&subject->run)};
    OptionGroup all[MOST_OWN_GROUPS + 1];
    memcpy(all, groups, group_count * sizeof *groups);
    all[group_count] = OPTION_GROUP("In place of NAME", place);
    if (!connection_parse(&subject->connection, SIDE_RECOMMENDER, command, argc, argv, all,
                          group_count + 1, arguments)) {
        return false;
    }
    if (subject->run.path == NULL && arguments->count == 0) {
        arguments->exit_code = options_misuse(command, "%s needs NAME or --state", command->name);
        return false;
    }
    if (subject->run.path == NULL || arguments->count == command->most_operands) {
        subject->name = *arguments->operands++;
        arguments->count--;
    }
    return true;
}

static bool read_pseudonyms(Subject *subject, Error *error) {
    subject->pseudonyms = task_names_load(subject->run.path);
    subject->lines = json_object();
    bool ok = true;
    const char *line = NULL;
    json_t *name = NULL;
    json_object_foreach(subject->pseudonyms, line, name) {
        ok = ok &&
             json_object_set_new(subject->lines, json_string_value(name), json_string(line)) == 0;
    }
    return ok ||
           FAIL(error, ERROR_UNREADABLE, "the pseudonyms in %s are damaged", subject->run.path);
}

bool subject_open(Subject *subject, Error *error) {
    return run_folder_open(&subject->run, &subject->connection, &subject->name, &subject->question,
                           error) &&
           (subject->run.path == NULL || read_pseudonyms(subject, error));
}

ExitCode subject_finish(Subject *subject, bool ok, Error *error) {
    run_folder_close(&subject->run, &subject->connection);
    parameters_free(&subject->question);
    json_decref(subject->pseudonyms);
    json_decref(subject->lines);
    if (!ok && subject->run.path == NULL) {
        connection_suggest_relay(error);
    }
    return connection_finish(&subject->connection, ok, error);
}

static const char *look_up(const json_t *names, const char *name) {
    const char *const other = json_string_value(json_object_get(names, name));
    return other == NULL ? name : other;
}

const char *subject_shown_task(const Subject *subject, const char *task) {
    /* A further copy of a task has its pseudonym, # and a number. */
    const json_t *const line = json_object_getn(subject->lines, task, strcspn(task, "#"));
    return line == NULL || json_object_get(subject->lines, task) != NULL
               ? look_up(subject->lines, task)
               : json_string_value(line);
}

const char *subject_stored_task(const Subject *subject, const char *shown) {
    return look_up(subject->pseudonyms, shown);
}

/* The parts of the question that /checks or /labels takes. */
static void add_question(const Subject *subject, bool is_for_checks, Parameters *query) {
    /* The first two say which answers count. */
    static const char *const TAKEN[] = {
        "since",        "include_voided",  "select",      "prior",     "exclude",
        "price_weight", "max_price",       "good_enough", "tolerance", "failure_score",
        "task_count",   "include_retired", "threshold",   "group"};
    for (size_t part = 0; part < subject->question.count; part++) {
        const FormPart *const given = &subject->question.parts[part];
        for (size_t index = 0; index < (is_for_checks ? COUNT_OF(TAKEN) : 2); index++) {
            if (strcmp(given->name, TAKEN[index]) == 0) {
                parameters_add(query, given->name, given->content);
            }
        }
    }
}

bool subject_fetch_checks(Subject *subject, uint64_t count, json_t **reply, Error *error) {
    Parameters query = {0};
    parameters_add_count(&query, "count", count);
    add_question(subject, true, &query);
    const RemoteCall call = {"GET", subject->name, "/checks", .query = &query};
    const bool ok = remote_call_json(&subject->connection.recommender, &call, reply, error);
    parameters_free(&query);
    return ok;
}

static void write_value(JsonWriter *json, const json_t *value) {
    if (json_is_real(value)) {
        json_put_shortest(json, NULL, json_real_value(value));
    } else {
        json_put_tree(json, NULL, json_deep_copy(value));
    }
}

void answer_write_text(Buffer *out, const json_t *answer) {
    if (json_is_string(answer)) {
        buffer_add_string(out, json_string_value(answer));
    } else {
        JsonWriter json = json_writer(out);
        write_value(&json, answer);
    }
}

static void add_csv_row(Buffer *csv, const json_t *row) {
    Buffer answer = {0};
    answer_write_text(&answer, json_object_get(row, "answer"));
    csv_write_text(csv, text_of(reply_string(row, "task")));
    buffer_add_string(csv, ",");
    csv_write_answer(csv, buffer_text(&answer));
    if (json_object_get(row, "checked") != NULL) {
        buffer_printf(csv, ",%g,%s", reply_number(row, "probability"),
                      json_is_true(json_object_get(row, "checked")) ? "true" : "false");
    }
    buffer_add_string(csv, "\n");
    csv->failed = csv->failed || answer.failed;
    buffer_free(&answer);
}

typedef struct {
    const Subject *subject;
    const char *list;
    Buffer *csv; /* without it, each page is printed */
} ListWalk;

static bool take_page(void *context, json_t *page, Error *error) {
    const ListWalk *const walk = context;
    const Subject *const subject = walk->subject;
    if (!subject_hides_tasks(subject)) {
        const Text text = buffer_text(&subject->connection.recommender.reply);
        return reply_print_json(text, error);
    }
    const json_t *const rows = json_object_get(page, walk->list);
    for (size_t index = 0; index < json_array_size(rows); index++) {
        json_t *const row = json_array_get(rows, index);
        json_object_set_new(row, "task",
                            json_string(subject_shown_task(subject, reply_string(row, "task"))));
        if (walk->csv != NULL) {
            add_csv_row(walk->csv, row);
        }
    }
    return walk->csv != NULL || reply_print_tree(json_incref(page), error);
}

bool subject_fetch_list(Subject *subject, const char *list, Buffer *csv, Error *error) {
    Remote *const recommender = &subject->connection.recommender;
    const bool are_labels = strcmp(list, "labels") == 0;
    char path[16];
    snprintf(path, sizeof path, "/%s", list);
    Parameters query = {0};
    if (are_labels) {
        add_question(subject, false, &query);
    }
    const RemoteCall call = {"GET", subject->name, path, .query = &query};
    bool ok = true;
    if (csv != NULL && !subject_hides_tasks(subject)) {
        parameters_add(&query, "format", text_of("csv"));
        ok = remote_call(recommender, &call, error);
        buffer_add(csv, recommender->reply.data, recommender->reply.size);
    } else {
        if (csv != NULL) {
            buffer_printf(csv, "task,answer%s\n", are_labels ? ",probability,checked" : "");
        }
        ok = remote_pages(recommender, &call, take_page, &(ListWalk){subject, list, csv}, error);
    }
    parameters_free(&query);
    return ok && (csv == NULL || buffer_ok(csv, error));
}

bool subject_print_list(Subject *subject, const char *list, Error *error) {
    if (subject->connection.json) {
        return subject_fetch_list(subject, list, NULL, error);
    }
    Buffer csv = {0};
    const bool ok =
        subject_fetch_list(subject, list, &csv, error) && file_print(buffer_text(&csv), error);
    buffer_free(&csv);
    return ok;
}
