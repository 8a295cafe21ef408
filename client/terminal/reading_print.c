#include "client/terminal/reading_print.h"

#include "client/http/reply.h"
#include "client/terminal/exit_code.h"
#include "common/json/error_json.h"
#include "common/table/cells/encoding.h"
#include "common/table/scores/id_list.h"

#include <inttypes.h>

enum {
    NAMES_SHOWN = 5,
    LEFT_OUT_NAMES_SHOWN = 12,
    NAME_BYTES_SHOWN = 40
};

static void print_line(Buffer *line, ReadingChannel channel) {
    if (line->size > 0 && channel == READING_AS_NOTES) {
        terminal_note("%s", line->data);
    } else if (line->size > 0) {
        terminal_line("%s", line->data);
    }
    buffer_free(line);
}

static void print_names(const char *label, const json_t *names, uint64_t count, size_t most,
                        ReadingChannel channel) {
    Buffer line = {0};
    size_t shown = 0;
    for (; shown < json_array_size(names) && shown < most; shown++) {
        const char *const given = json_string_value(json_array_get(names, shown));
        const Text name = text_of(given == NULL || given[0] == '\0' ? "(unnamed)" : given);
        const Text start = encoding_cut(name, NAME_BYTES_SHOWN);
        if (shown == 0) {
            buffer_printf(&line, "  %-18s", label);
        }
        buffer_printf(&line, "%s%.*s%s", shown > 0 ? ", " : "", TEXT_ARGS(start),
                      start.size < name.size ? "..." : "");
    }
    if (shown > 0 && count > shown) {
        buffer_printf(&line, " and %" PRIu64 " more", count - shown);
    }
    print_line(&line, channel);
}

static void print_columns(const json_t *read, ReadingChannel channel) {
    const char *use = NULL;
    json_t *columns = NULL;
    json_object_foreach(json_object_get(read, "columns"), use, columns) {
        const bool is_left_out = strcmp(use, "left_out") == 0;
        const uint64_t count = reply_count(columns, "count");
        char label[32];
        snprintf(label, sizeof label, "%.12s column%s", strcmp(use, "values") == 0 ? "value" : use,
                 plural(count));
        print_names(is_left_out ? "columns left out" : label, json_object_get(columns, "names"),
                    count, is_left_out ? LEFT_OUT_NAMES_SHOWN : NAMES_SHOWN, channel);
    }
}

static void print_shape(const char *name, const json_t *read, ReadingChannel channel) {
    static const char *const SIZES[] = {"arms", "tasks", "scores"};
    Buffer line = {0};
    buffer_printf(&line, "Read the %s:", name);
    for (size_t index = 0; index < line.size; index++) {
        line.data[index] = (char)(line.data[index] == '_' ? ' ' : line.data[index]);
    }
    for (size_t index = 0; index < sizeof SIZES / sizeof *SIZES; index++) {
        const uint64_t count = reply_count(read, SIZES[index]);
        if (count > 0) {
            buffer_printf(&line, " %" PRIu64 " %.*s,", count,
                          (int)strlen(SIZES[index]) - (count == 1), SIZES[index]);
        }
    }
    if (reply_count(read, "numbers_per_arm") > 1) {
        buffer_printf(&line, " %" PRIu64 " features,", reply_count(read, "numbers_per_arm"));
    }
    if (json_is_number(json_object_get(read, "lowest"))) {
        buffer_printf(&line, " values from %.6g to %.6g", reply_number(read, "lowest"),
                      reply_number(read, "highest"));
    } else {
        buffer_add_string(&line, " no values");
    }
    const uint64_t left_out = reply_count(read, "rows_left_out");
    if (left_out > 0) {
        buffer_printf(&line, "; %" PRIu64 " row%s left out", left_out, plural(left_out));
    }
    buffer_add_string(&line, ".");
    print_line(&line, channel);
}

static void print_warning(const Error *warning) {
    Error labelled = *warning;
    error_locate(&labelled, "warning");
    exit_report(&labelled);
}

/* These know where their options stand. Gives their number: the reply's list starts with them. */
static size_t print_file_warnings(const json_t *read) {
    const json_t *const warnings = json_object_get(read, "warnings");
    for (size_t index = 0; index < json_array_size(warnings); index++) {
        Error warning;
        json_get_error(json_array_get(warnings, index), ERROR_INVALID, &warning);
        print_warning(&warning);
    }
    return json_array_size(warnings);
}

static void print_other_warnings(const json_t *reply, size_t first) {
    const json_t *const warnings = json_object_get(reply, "warnings");
    for (size_t index = first; index < json_array_size(warnings); index++) {
        const char *const warning = json_string_value(json_array_get(warnings, index));
        terminal_note("warning: %s", warning == NULL ? "" : warning);
    }
}

void reading_print_reply(const json_t *reply, ReadingChannel channel) {
    const char *name = NULL;
    json_t *read = NULL;
    json_object_foreach(json_object_get(reply, "read"), name, read) {
        print_shape(name, read, channel);
        print_names("arms", json_object_get(read, "first_arms"), reply_count(read, "arms"),
                    NAMES_SHOWN, channel);
        print_names("tasks", json_object_get(read, "first_tasks"), reply_count(read, "tasks"),
                    NAMES_SHOWN, channel);
        print_columns(read, channel);
    }
    fflush(stdout);
    size_t printed = 0;
    json_object_foreach(json_object_get(reply, "read"), name, read) {
        printed += print_file_warnings(read);
    }
    print_other_warnings(reply, printed);
}

bool reading_print_report(const ReadReport *report, ReadingChannel channel, Error *error) {
    Buffer text = {0};
    JsonWriter json = json_writer(&text);
    json_begin_object(&json, NULL);
    read_report_write(report, &json);
    json_end_object(&json);
    json_t *const reply = text.failed ? NULL : json_loadb(text.data, text.size, 0, NULL);
    reading_print_reply(reply, channel);
    buffer_free(&text);
    json_decref(reply);
    return reply != NULL || FAIL(error, ERROR_NO_MEMORY, "out of memory");
}

bool reading_print_feedback(const json_t *reply, Error *error) {
    static const char *const MEMBERS[] = {"row", "line", "round", "task", "arm", "reward", NULL};
    const json_t *const read = json_object_get(reply, "read");
    const json_t *const rows = json_object_get(read, "first_rows");
    bool ok = true;
    if (read != NULL) {
        print_shape("feedback", read, READING_AS_OUTPUT);
        print_columns(read, READING_AS_OUTPUT);
    }
    if (json_array_size(rows) > 0) {
        puts("\nIts first rows, as read:");
        ok = reply_print_rows(rows, MEMBERS, "rrrllr", error);
        puts("");
    }
    fflush(stdout);
    print_other_warnings(reply, print_file_warnings(read));
    return ok;
}

void reading_print_warnings(const Reading *reading) {
    for (size_t index = 0; index < reading->warning_count; index++) {
        print_warning(&reading->warnings[index]);
    }
}

bool reading_print_lookalikes(const IdTable *ids, const char *what, Error *error) {
    uint32_t pair[2] = {NO_INDEX, NO_INDEX};
    const bool ok = id_list_find_lookalikes(ids, pair, error);
    if (ok && pair[0] != NO_INDEX) {
        terminal_note("warning: '%s' and '%s' count as two %s; if they are one, spell them alike",
                      ids_get(ids, pair[0]).data, ids_get(ids, pair[1]).data, what);
    }
    return ok;
}
