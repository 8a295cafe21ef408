#include "common/documents/read_report.h"

#include <math.h>

enum {
    IDS_SHOWN = 5
};

/* A writer that goes on with the items of a list. */
static JsonWriter resume(Buffer *items) {
    return (JsonWriter){.out = items, .follows_value = items->size > 0};
}

static void put_first_ids(JsonWriter *json, const char *key, const IdTable *ids) {
    json_begin_array(json, key);
    for (uint32_t index = 0; index < ids->count && index < IDS_SHOWN; index++) {
        json_put_text(json, NULL, ids_get(ids, index));
    }
    json_end_array(json);
}

typedef struct {
    double lowest; /* infinite, and so written as null, until there is a value */
    double highest;
} ValueRange;

static void widen(ValueRange *range, double value) {
    range->lowest = value < range->lowest ? value : range->lowest;
    range->highest = value > range->highest ? value : range->highest;
}

static void finish_input(ReadReport *report, const char *name, Reading *reading, ValueRange range,
                         JsonWriter *json) {
    json_put_shortest(json, "lowest", range.lowest);
    json_put_shortest(json, "highest", range.highest);
    reading_name_file(reading, name);
    reading_write(reading, json);
    json_end_object(json);
    JsonWriter warnings = resume(&report->warnings);
    reading_write_warnings(reading, &warnings);
}

void read_report_add_scores(ReadReport *report, const char *name, ScoreTable *table) {
    const History *const history = &table->history;
    if (history->score_count == 0) {
        return;
    }
    ValueRange range = {INFINITY, -INFINITY};
    for (size_t index = 0; index < history->score_count; index++) {
        widen(&range, history->scores[index].score);
    }
    JsonWriter json = resume(&report->inputs);
    json_begin_object(&json, name);
    json_put_count(&json, "arms", history->arm_count);
    json_put_count(&json, "tasks", history->task_count);
    json_put_count(&json, "scores", history->score_count);
    put_first_ids(&json, "first_arms", &table->arms);
    put_first_ids(&json, "first_tasks", &table->tasks);
    finish_input(report, name, &table->reading, range, &json);
}

void read_report_add_matrix(ReadReport *report, const char *name, LabelledMatrix *matrix) {
    if (matrix->arm_count == 0) {
        return;
    }
    ValueRange range = {INFINITY, -INFINITY};
    for (size_t index = 0; index < matrix->arm_count * matrix->width; index++) {
        widen(&range, matrix->values[index]);
    }
    JsonWriter json = resume(&report->inputs);
    json_begin_object(&json, name);
    json_put_count(&json, "arms", matrix->arm_count);
    json_put_count(&json, "numbers_per_arm", matrix->width);
    put_first_ids(&json, "first_arms", &matrix->arms);
    finish_input(report, name, &matrix->reading, range, &json);
}

void read_report_warn(ReadReport *report, const char *warning) {
    JsonWriter warnings = resume(&report->warnings);
    json_put_string(&warnings, NULL, warning);
}

static void add_items(JsonWriter *json, const Buffer *items) {
    buffer_add(json->out, buffer_text(items).data, items->size);
    json->out->failed = json->out->failed || items->failed;
}

void read_report_write(const ReadReport *report, JsonWriter *json) {
    json_begin_object(json, "read");
    add_items(json, &report->inputs);
    json_end_object(json);
    json_begin_array(json, "warnings");
    add_items(json, &report->warnings);
    json_end_array(json);
}

void read_report_free(ReadReport *report) {
    buffer_free(&report->inputs);
    buffer_free(&report->warnings);
}
