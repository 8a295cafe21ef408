#include "common/table/scores/scores_json.h"

#include "common/base/memory.h"
#include "common/json/fields.h"
#include "common/json/json_read.h"
#include "common/json/json_scan.h"
#include "common/table/cells/encoding.h"
#include "common/table/scores/id_list.h"

#include <math.h>

/* Null is a missing score, and true and false are 1 and 0. */
static bool read_score(const json_t *value, double *score, Error *error) {
    if (value == NULL || json_is_null(value) || json_is_boolean(value)) {
        *score = json_is_boolean(value) ? (double)json_is_true(value) : NAN;
        return true;
    }
    return value_read_number(value, score, error);
}

static bool add_dense_row(ScoreTable *table, size_t arm, const json_t *row, Error *error) {
    const size_t width = json_array_size(row);
    if (width == 0) {
        return FAIL(error, ERROR_INVALID, "expected an array of scores, with null for missing");
    }
    if (arm > 0 && width != table->history.task_count) {
        return FAIL(error, ERROR_INVALID, "expected %zu scores, as in the first row, not %zu",
                    table->history.task_count, width);
    }
    for (size_t task = 0; task < width; task++) {
        double score = 0;
        if (!read_score(json_array_get(row, task), &score, error) ||
            !scores_add(table, (uint32_t)arm, (uint32_t)task, score, error)) {
            return FAIL_AT(error, "column %zu", task + 1);
        }
    }
    return true;
}

static bool add_one_score(ScoreTable *table, const json_t *item, Error *error) {
    Id arm = {0};
    Id task = {0};
    json_t *value = json_array_get(item, 2);
    const Field fields[] = {
        {"arm", .required = true, .id = &arm},
        {"task", .required = true, .id = &task},
        {"score", .value = &value},
    };
    bool ok = false;
    if (json_is_object(item)) {
        ok = fields_read(item, fields, COUNT_OF(fields), error) &&
             (json_object_get(item, "score") != NULL ||
              FAIL(error, ERROR_INVALID, "'score' is required"));
    } else if (json_array_size(item) == 3) {
        ok = value_read_id(json_array_get(item, 0), &arm, error) &&
             value_read_id(json_array_get(item, 1), &task, error);
    } else {
        error_set(error, ERROR_INVALID, "expected an arm, a task and a score, as in the first row");
    }
    double score = 0;
    return ok && (read_score(value, &score, error) || FAIL_AT(error, "'score'")) &&
           scores_add_named(table, arm.text, task.text, score, error);
}

static bool is_one_score(const json_t *item) {
    return json_is_object(item) ||
           (json_array_size(item) == 3 &&
            (json_is_string(json_array_get(item, 0)) || json_is_string(json_array_get(item, 1))));
}

static bool visit_item(void *context, size_t index, json_t *item, Error *error) {
    ScoreTable *const table = context;
    if (index == 0) {
        table->by_position = !is_one_score(item);
    }
    return (table->by_position ? add_dense_row(table, index, item, error)
                               : add_one_score(table, item, error)) ||
           FAIL_AT(error, "row %zu", index + 1);
}

typedef struct {
    ScoreTable *table;
    IdTable arms; /* of this file */
} ArmMembers;

static bool visit_arm(void *context, Text arm, json_t *tasks, Error *error) {
    ArmMembers *const members = context;
    ScoreTable *const table = members->table;
    uint32_t index = 0;
    bool ok = id_list_add(&members->arms, arm, error) &&
              ids_intern(&table->arms, arm, &index, error) &&
              (json_is_object(tasks) ||
               FAIL(error, ERROR_INVALID, "expected an object of scores by task"));
    for (void *member = json_object_iter(tasks); ok && member != NULL;
         member = json_object_iter_next(tasks, member)) {
        const Text id = text_of(json_object_iter_key(member));
        uint32_t task = 0;
        double score = 0;
        ok = (id_check(id, error) && read_score(json_object_iter_value(member), &score, error) &&
              ids_intern(&table->tasks, id, &task, error) &&
              scores_add(table, index, task, score, error)) ||
             FAIL_AT(error, "'%.*s'", TEXT_ARGS(id));
    }
    return ok || FAIL_AT(error, "'%.*s'", TEXT_ARGS(arm));
}

bool scores_json_add(Text json, ScoreTable *table, Error *error) {
    table->reading.format = "json";
    ArmMembers members = {.table = table};
    const bool ok = json_text_is_object(json) ? json_read_members(json, visit_arm, &members, error)
                                              : json_read_items(json, visit_item, table, error);
    ids_free(&members.arms);
    return ok;
}

bool scores_json_matches(Text file) {
    const Text text = encoding_trim(encoding_skip_mark(file));
    JsonCursor cursor = json_cursor(text);
    const bool is_array = json_scan_take(&cursor, '[');
    if (json_scan_peek(&cursor) !=
        '{') { /* a title may start with a bracket, but not end the file */
        return is_array && text.data[text.size - 1] == ']';
    }
    Text first;
    if (!json_scan_value(&cursor, &first) || (!is_array && json_scan_peek(&cursor) != 0)) {
        return false;
    }
    /* An array's first object has only the three fields, and a lone object has only objects. */
    bool matches = true;
    Text key;
    Text value;
    for (cursor = json_cursor(first); matches && json_scan_next(&cursor, &key, &value);) {
        matches = is_array ? text_equal(key, text_of("\"arm\"")) ||
                                 text_equal(key, text_of("\"task\"")) ||
                                 text_equal(key, text_of("\"score\""))
                           : value.data[0] == '{';
    }
    return matches;
}
