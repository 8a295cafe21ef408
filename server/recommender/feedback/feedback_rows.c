#include "server/recommender/feedback/feedback_rows.h"

#include "common/base/array.h"
#include "common/base/ids.h"
#include "common/base/limits.h"
#include "common/base/memory.h"
#include "common/json/json_read.h"
#include "common/table/cells/encoding.h"
#include "server/recommender/feedback/reward_json.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <xxhash.h>

enum {
    TEXT_BLOCK_BYTES = 65536,
    FIRST_ROWS_SHOWN = 5
};

typedef struct {
    const FeedbackSource *source;
    FeedbackRows *rows;
    uint64_t unnamed_task; /* a hash of what the last one was called, or 0 */
    char its_name[24];
} FeedbackReader;

bool feedback_row_locate(const FeedbackRow *row, Error *error) {
    return row->line > 0 ? FAIL_AT(error, "line %u", row->line)
                         : FAIL_AT(error, "row %u", row->row);
}

/* Replaces a borrowed text by a lasting copy, which a NUL follows. */
static bool keep_text(FeedbackRows *rows, Text *text, Error *error) {
    if (text->data == NULL) {
        return true;
    }
    if (text->size >= rows->spare_size) {
        const size_t block = rows->texts.bytes == 0 ? ERROR_DETAIL_BYTES : TEXT_BLOCK_BYTES;
        rows->spare = ARENA_NEW(&rows->texts, char, block);
        rows->spare_size = rows->spare == NULL ? 0 : block;
        if (rows->spare == NULL) {
            return FAIL(error, ERROR_NO_MEMORY, "out of memory");
        }
    }
    text->data = memcpy(rows->spare, text->data, text->size);
    rows->spare += text->size + 1;
    rows->spare_size -= text->size + 1;
    return true;
}

static bool append(FeedbackRows *rows, const FeedbackRow *row, Error *error) {
    if (!ARRAY_RESERVE(rows->rows, rows->capacity, rows->count + 1, error)) {
        return false;
    }
    rows->rows[rows->count++] = *row;
    return true;
}

static bool append_bad(const FeedbackReader *reader, const FeedbackRow *row, const Error *problem,
                       Error *error) {
    if (!reader->source->keep_bad_rows || problem->kind == ERROR_NO_MEMORY) {
        *error = *problem;
        return feedback_row_locate(row, error);
    }
    FeedbackRows *const rows = reader->rows;
    const bool described = rows->bad_count++ < FEEDBACK_PROBLEMS_DESCRIBED;
    Text detail = text_of(described ? problem->detail : "the row cannot be read");
    return (!described || keep_text(rows, &detail, error)) &&
           append(rows,
                  &(FeedbackRow){.row = row->row,
                                 .line = row->line,
                                 .problem = problem->kind,
                                 .detail = detail.data},
                  error);
}

/* A task without a name, or with one that the sampler made up, means nothing in another experiment.
 * It is named after its first row, which a later export of the same experiment has too. */
static void name_carried_task(FeedbackReader *reader, FeedbackRow *row) {
    const Text task = row->task;
    const bool is_made_up =
        task.size > 1 && task.data[0] == '#' && task.data[1] >= '1' && task.data[1] <= '9';
    if (row->round == 0 || (task.data != NULL && !is_made_up)) {
        return;
    }
    const uint64_t unnamed = is_made_up ? XXH3_64bits(task.data, task.size) : 0;
    if (unnamed == 0 || unnamed != reader->unnamed_task) {
        const uint64_t score = XXH3_64bits_withSeed(&row->reward, sizeof row->reward, row->round);
        snprintf(reader->its_name, sizeof reader->its_name, "earlier-%012" PRIx64,
                 XXH3_64bits_withSeed(row->arm.data, row->arm.size, score) >> 16);
    }
    reader->unnamed_task = unnamed;
    row->task = text_of(reader->its_name);
}

/* Takes the next row: bad if `problem` is set, and skipped if its reward is NaN. */
static bool take_row(FeedbackReader *reader, FeedbackRow *row, Error *problem, Error *error) {
    FeedbackRows *const rows = reader->rows;
    if (rows->count + rows->skipped == LIMIT_FEEDBACK_PER_REQUEST) {
        return FAIL(error, ERROR_OVER_LIMIT, "a request holds at most %zu rows of feedback",
                    LIMIT_FEEDBACK_PER_REQUEST);
    }
    row->row = (uint32_t)(rows->count + rows->skipped + 1);
    row->is_carried = row->is_carried && reader->source->observed;
    if (problem->kind == ERROR_NONE &&
        (isnan(row->reward) || (row->is_carried && row->arm.data == NULL))) {
        rows->skipped++;
        return true;
    }
    if (problem->kind == ERROR_NONE && row->is_carried) {
        name_carried_task(reader, row);
    }
    row->observed = row->observed || reader->source->observed;
    row->round = row->observed ? 0 : row->round;
    if (problem->kind == ERROR_NONE && row->observed &&
        (row->task.data == NULL || row->arm.data == NULL)) {
        error_set(problem, ERROR_INVALID, "an observation needs its '%s'",
                  row->task.data == NULL ? "task" : "arm");
    }
    if (problem->kind == ERROR_NONE && row->round == 0 && row->task.data == NULL) {
        error_set(problem, ERROR_INVALID, "a score needs its 'round' or its 'task'");
    }
    if (problem->kind == ERROR_NONE && reward_is_answer(row->reward)) {
        row->answer = reward_label(row->reward);
    }
    if (problem->kind != ERROR_NONE) {
        return append_bad(reader, row, problem, error);
    }
    return keep_text(rows, &row->task, error) && keep_text(rows, &row->arm, error) &&
           keep_text(rows, &row->group, error) && append(rows, row, error);
}

static bool take_id(FeedbackRows *rows, const char *id, Error *problem) {
    if (id == NULL || rows->id != NULL) {
        return id == NULL || strcmp(id, rows->id) == 0 ||
               FAIL(problem, ERROR_INVALID,
                    "'id' is the experiment's, and an earlier row has another");
    }
    Text kept = text_of(id);
    if (!id_check(kept, problem) || !keep_text(rows, &kept, problem)) {
        return FAIL_AT(problem, "id");
    }
    rows->id = kept.data;
    return true;
}

static bool visit_item(void *context, size_t index, json_t *item, Error *error) {
    (void)index;
    FeedbackRow row = {0};
    RewardFields reward = {0};
    Id task = {0};
    Id arm = {0};
    Id group = {0};
    unsigned status = 0;
    const char *reason = NULL;
    const char *id = NULL;
    const Field fields[] = {
        {"round", .count = &row.round, .least = 1},
        REWARD_FIELDS(reward),
        {"task", .id = &task},
        {"arm", .id = &arm},
        {"group", .id = &group},
        {"status", .choice = &status, .choices = FEEDBACK_STATUSES, .given = &row.is_carried},
        {"reason", .string = &reason},
        {"id", .string = &id},
    };
    FeedbackRows *const rows = ((FeedbackReader *)context)->rows;
    Error problem;
    problem.kind = ERROR_NONE;
    if (fields_read(item, fields, COUNT_OF(fields), &problem) &&
        reward_from_fields(&reward, &rows->answers, &row.reward, &problem)) {
        take_id(rows, id, &problem);
    }
    row.task = task.text;
    row.arm = arm.text;
    row.group = group.text;
    row.reward = feedback_status_counts(status) ? row.reward : NAN;
    row.observed = status == FEEDBACK_OBSERVED;
    return take_row(context, &row, &problem, error);
}

static bool read_json(FeedbackReader *reader, Error *error) {
    const Dialect *const dialect = &reader->source->layout.dialect;
    if (dialect->separator != NULL || dialect->decimal != NULL ||
        (feedback_layout_names_columns(&reader->source->layout) &&
         !json_text_is_array(reader->source->body))) {
        return FAIL(error, ERROR_INVALID,
                    "the options are for a table, and the body is none in JSON; for CSV, send "
                    "Content-Type: text/csv");
    }
    reader->rows->reading.format = "json";
    const Text body = reader->source->body;
    if (json_text_is_array(body)) {
        return json_read_items(body, visit_item, reader, error);
    }
    LargeMember exported = {.name = "feedback"};
    json_t *object = NULL;
    if (!json_read_object(body, &exported, 1, &object, error)) {
        return false;
    }
    json_t *next = NULL;
    const bool ok = exported.text.data == NULL
                        ? visit_item(reader, 0, object, error)
                        : fields_read(object, &(Field){"next", .value = &next}, 1, error) &&
                              json_read_items(exported.text, visit_item, reader, error);
    json_decref(object);
    return ok;
}

static bool take_table_row(FeedbackReader *reader, FeedbackTable *source, Error *error) {
    ExportedReward read;
    Error problem;
    if (feedback_table_read(source, &read, &problem)) {
        problem.kind = ERROR_NONE;
    } else {
        feedback_rename_options(&problem);
    }
    FeedbackRow row = {.line = (uint32_t)source->table.row.line,
                       .round = read.round,
                       .task = read.task,
                       .arm = read.arm,
                       .group = read.group,
                       .reward = read.reward,
                       .is_carried = read.status != NULL,
                       .observed = read.status == FEEDBACK_STATUSES[FEEDBACK_OBSERVED]};
    return take_row(reader, &row, &problem, error);
}

/* NaN for a bad row, a failure and an answer. */
static double score_of(const FeedbackRow *row) {
    return row->problem == ERROR_NONE && reward_is_score(row->reward) ? row->reward : NAN;
}

/* Rows for one trial become one: the last of events, and otherwise their mean. */
static bool merge_repeats(FeedbackRows *rows, Error *error) {
    IdTable trials = {0};
    Buffer trial = {0};
    double *const counts = memory_new(rows->count, sizeof *counts, error);
    bool ok = counts != NULL;
    for (size_t index = 0; ok && index < rows->count; index++) {
        const FeedbackRow row = rows->rows[index];
        const size_t known = trials.count;
        uint32_t first = 0;
        const uint64_t numbers[] = {row.round, row.task.size,
                                    row.problem == ERROR_NONE ? 0 : row.row};
        buffer_truncate(&trial, 0);
        buffer_add(&trial, numbers, sizeof numbers);
        buffer_add(&trial, row.task.data, row.task.size);
        buffer_add(&trial, row.arm.data, row.arm.size);
        ok = buffer_ok(&trial, error) && ids_intern(&trials, buffer_text(&trial), &first, error);
        if (ok && (first == known || rows->replaces || counts[first] == 0)) {
            rows->rows[first] = row;
            counts[first] = !isnan(score_of(&row));
        } else if (ok && !isnan(score_of(&row))) {
            rows->rows[first].reward += (row.reward - rows->rows[first].reward) / ++counts[first];
        }
    }
    rows->count = ok ? trials.count : rows->count;
    ids_free(&trials);
    buffer_free(&trial);
    free(counts);
    return ok;
}

static bool read_table(FeedbackReader *reader, Error *error) {
    const FeedbackSource *const given = reader->source;
    FeedbackRows *const rows = reader->rows;
    FeedbackTable source;
    bool ok = feedback_table_open(&source, given->body, &given->layout, given->observed,
                                  &rows->doubts, &rows->answers, error) &&
              table_next(&source.table, error);
    while (ok && !table_ended(&source.table)) {
        ok = take_table_row(reader, &source, error) && table_next(&source.table, error);
    }
    rows->replaces = source.tool.options.is_event;
    ok = ok && feedback_table_describe(&source, &rows->reading, error) &&
         (!(rows->replaces || row_watch_averages(&rows->doubts.watch)) ||
          merge_repeats(rows, error));
    rows->skipped += rows->reading.rows_left_out;
    if (rows->replaces) { /* a sender of events cannot mend them, and stops if it is refused */
        feedback_doubts_free(&rows->doubts);
    }
    feedback_table_close(&source);
    return ok || feedback_rename_options(error);
}

static bool is_table(const FeedbackSource *source) {
    if (source->is_csv || source->body.size == 0) {
        return source->is_csv;
    }
    const Text body = encoding_skip_mark(source->body);
    return json_rows_match(body) &&
           (feedback_layout_names_columns(&source->layout) || json_rows_are_lines(body));
}

bool feedback_rows_read(const FeedbackSource *source, FeedbackRows *rows, Error *error) {
    *rows = (FeedbackRows){0};
    FeedbackReader reader = {.source = source, .rows = rows};
    if (is_table(source)) {
        return read_table(&reader, error);
    }
    if (read_json(&reader, error)) {
        return true;
    }
    return encoding_refuse_binary(source->body, error) && error->kind == ERROR_UNKNOWN_FIELD &&
           FAIL_ADVISING(error,
                         ". Other fields are ignored once {reward_column} names the score's");
}

bool feedback_rows_relabel(FeedbackRows *rows, const AnswerSet *known, Error *error) {
    if (rows->answers.count == 0) {
        return true;
    }
    uint32_t *const labels = memory_new(rows->answers.count, sizeof *labels, error);
    const bool ok = labels != NULL && answer_set_foresee(known, &rows->answers, labels, error);
    for (FeedbackRow *row = rows->rows; ok && row < rows->rows + rows->count; row++) {
        if (reward_is_answer(row->reward)) {
            row->reward = reward_of_answer(labels[row->answer]);
        }
    }
    free(labels);
    return ok;
}

static void write_first_rows(const FeedbackRows *rows, JsonWriter *json) {
    json_begin_array(json, "first_rows");
    size_t shown = 0;
    for (size_t index = 0; index < rows->count && shown < FIRST_ROWS_SHOWN; index++) {
        const FeedbackRow *const row = &rows->rows[index];
        if (row->problem == ERROR_NONE) {
            json_begin_object(json, NULL);
            json_put_count(json, "row", row->row);
            json_put_exact(json, "line", row->line == 0 ? NAN : (double)row->line);
            json_put_exact(json, "round", row->round == 0 ? NAN : (double)row->round);
            json_put_text(json, "task", row->task);
            json_put_text(json, "arm", row->arm);
            if (row->group.data != NULL) {
                json_put_text(json, "group", row->group);
            }
            reward_write(json, row->reward,
                         reward_is_answer(row->reward) ? answer_set_get(&rows->answers, row->answer)
                                                       : (Spelling){0});
            json_end_object(json);
            shown++;
        }
    }
    json_end_array(json);
}

void feedback_rows_describe(const FeedbackRows *rows, bool dry_run, JsonWriter *json) {
    if (dry_run) {
        double lowest = NAN;
        double highest = NAN;
        for (size_t index = 0; index < rows->count; index++) {
            lowest = fmin(lowest, score_of(&rows->rows[index]));
            highest = fmax(highest, score_of(&rows->rows[index]));
        }
        json_begin_object(json, "read");
        write_first_rows(rows, json);
        json_put_shortest(json, "lowest", lowest);
        json_put_shortest(json, "highest", highest);
        reading_write(&rows->reading, json);
        json_end_object(json);
    }
    if (dry_run || rows->reading.warning_count > 0) {
        json_begin_array(json, "warnings");
        reading_write_warnings(&rows->reading, json);
        json_end_array(json);
    }
}

void feedback_rows_free(FeedbackRows *rows) {
    free(rows->rows);
    arena_free(&rows->texts);
    answer_set_free(&rows->answers);
    reading_free(&rows->reading);
    feedback_doubts_free(&rows->doubts);
    *rows = (FeedbackRows){0};
}
