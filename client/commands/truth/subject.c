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

static bool fetch_page(Subject *subject, const char *list, const char *name, Text value,
                       Error *error) {
    char path[16];
    snprintf(path, sizeof path, "/%s", list);
    Parameters query = {0};
    parameters_add(&query, name, value);
    if (strcmp(list, "labels") == 0) {
        add_question(subject, false, &query);
    }
    const RemoteCall call = {"GET", subject->name, path, .query = &query};
    const bool ok = remote_call(&subject->connection.recommender, &call, error);
    parameters_free(&query);
    return ok;
}

/* Without `csv`, each page is printed. */
static bool walk_pages(Subject *subject, const char *list, Buffer *csv, Error *error) {
    const Buffer *const reply = &subject->connection.recommender.reply;
    uint64_t after = 0;
    bool ok = true;
    do {
        char cursor[24];
        snprintf(cursor, sizeof cursor, "%llu", (unsigned long long)after);
        ok = fetch_page(subject, list, "after", text_of(cursor), error);
        json_t *const page = ok ? json_loadb(reply->data, reply->size, 0, NULL) : NULL;
        ok = ok && (page != NULL || FAIL(error, ERROR_INTERNAL, "the reply is not JSON"));
        const json_t *const rows = json_object_get(page, list);
        for (size_t index = 0; index < json_array_size(rows); index++) {
            json_t *const row = json_array_get(rows, index);
            json_object_set_new(
                row, "task", json_string(subject_shown_task(subject, reply_string(row, "task"))));
            if (csv != NULL) {
                add_csv_row(csv, row);
            }
        }
        after = reply_count(page, "next");
        ok = ok && (csv != NULL ||
                    (subject_hides_tasks(subject) ? reply_print_tree(json_incref(page), error)
                                                  : reply_print_json(buffer_text(reply), error)));
        json_decref(page);
    } while (ok && after > 0);
    return ok;
}

bool subject_fetch_csv(Subject *subject, const char *list, Buffer *csv, Error *error) {
    const Buffer *const reply = &subject->connection.recommender.reply;
    if (subject_hides_tasks(subject)) {
        buffer_printf(csv, "task,answer%s\n",
                      strcmp(list, "labels") == 0 ? ",probability,checked" : "");
        return walk_pages(subject, list, csv, error) && buffer_ok(csv, error);
    }
    if (!fetch_page(subject, list, "format", text_of("csv"), error)) {
        return false;
    }
    buffer_add(csv, reply->data, reply->size);
    return buffer_ok(csv, error);
}

bool subject_print_list(Subject *subject, const char *list, Error *error) {
    if (subject->connection.json) {
        return walk_pages(subject, list, NULL, error);
    }
    Buffer csv = {0};
    const bool ok =
        subject_fetch_csv(subject, list, &csv, error) && file_print(buffer_text(&csv), error);
    buffer_free(&csv);
    return ok;
}
