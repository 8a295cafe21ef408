/* GET /feedback and GET /observations. A large reply is streamed, and each piece of it takes a
 * short turn of its own, so a slow download holds neither the experiment nor the whole reply. */
#include "server/recommender/feedback/export.h"

#include "common/base/limits.h"
#include "common/base/memory.h"
#include "common/json/fields.h"
#include "common/json/json_write.h"
#include "server/recommender/feedback/export_rows.h"
#include "server/recommender/feedback/reward_json.h"
#include "server/recommender/handlers.h"

#include <math.h>
#include <stdio.h>

enum {
    DEFAULT_PAGE_ROWS = 100000
};

#define PIECE_BYTES MEBIBYTE

typedef struct {
    Store *store;
    char name[LIMIT_NAME_BYTES + 1];
    bool as_csv;
    CsvStyle style;
    ExportFilter filter;
    ExportRows rows;
    size_t written;
    JsonWriter json; /* its `out` is the piece being written, also of CSV */
} Export;

static void write_json(JsonWriter *json, const ExportedReward *reward) {
    json_begin_object(json, NULL);
    json_put_exact(json, "round", reward->round == 0 ? NAN : (double)reward->round);
    json_put_text(json, "task", reward->task);
    json_put_text(json, "arm", reward->arm);
    if (reward->group.data != NULL) {
        json_put_text(json, "group", reward->group);
    }
    reward_write(json, reward->reward, reward->answer);
    json_put_string(json, "status", reward->status);
    json_put_string(json, "reason", reward->reason);
    json_end_object(json);
}

static void write_row_now(Buffer *out, const RecommenderState *experiment, uint64_t cursor) {
    Error doubt;
    const ExportedReward reward = export_row_now(experiment, cursor, &doubt);
    JsonWriter json = json_writer(out);
    write_json(&json, &reward);
}

void export_write_round(Buffer *out, const RecommenderState *experiment, uint32_t round) {
    write_row_now(out, experiment, round);
}

void export_write_held(Buffer *out, const RecommenderState *experiment, uint32_t index) {
    write_row_now(out, experiment, HELD_CURSORS + index + 1);
}

static bool is_complete(const Export *export) {
    return export->written == export->rows.count;
}

static bool write_piece(void *context, void *state, Error *error) {
    Export *const export = context;
    JsonWriter *const json = &export->json;
    for (; !is_complete(export) && json->out->size < PIECE_BYTES && !json->out->failed;
         export->written++) {
        ExportedReward reward;
        if (!export_rows_get(&export->rows, export->written, state, &reward, error)) {
            return false;
        }
        if (export->as_csv) {
            feedback_csv_row(json->out, &export->style, &reward);
        } else {
            json_break_line(json);
            write_json(json, &reward);
        }
    }
    if (is_complete(export) && !export->as_csv) {
        json_end_array(json);
        json_put_exact(json, "next", export->rows.next == 0 ? NAN : (double)export->rows.next);
        json_end_object(json);
    }
    return buffer_ok(json->out, error);
}

static bool write_first_piece(void *context, void *state, Error *error) {
    Export *const export = context;
    if (!export_rows_pin(&export->rows, state, &export->filter, error)) {
        return false;
    }
    if (export->as_csv) {
        export->style.has_failures = export->rows.has_failures;
        export->style.has_answers = export->rows.has_answers;
        export->style.has_groups = export->rows.has_groups;
        feedback_csv_header(export->json.out, &export->style);
    } else {
        json_begin_object(&export->json, NULL);
        json_begin_array(&export->json, "feedback");
    }
    return write_piece(export, state, error);
}

static bool write_next_piece(void *context, Buffer *out, bool *is_last, Error *error) {
    Export *const export = context;
    export->json.out = out;
    const bool ok = store_read(export->store, export->name, write_piece, export, error);
    *is_last = is_complete(export);
    return ok;
}

/* Writes the rest once for nothing. The rows are pinned, so it comes out the same again. */
static bool measure_rest(const Export *export, uint64_t *size, Error *error) {
    Export trial = *export;
    Buffer piece = {0};
    bool ok = true;
    for (bool is_last = is_complete(export); ok && !is_last; buffer_truncate(&piece, 0)) {
        ok = write_next_piece(&trial, &piece, &is_last, error);
        *size += piece.size;
    }
    buffer_free(&piece);
    return ok;
}

static void release(void *context) {
    Export *const export = context;
    export_rows_free(&export->rows);
    free(export);
}

static bool read_query(const Request *request, Export *export, Error *error) {
    static const char *const FORMATS[] = {"json", "csv", NULL};
    unsigned format = request->accepts_csv ? 1 : 0;
    ExportFilter *const filter = &export->filter;
    Dialect dialect = {0};
    bool has_mark = false;
    const char *task = NULL;
    const char *arm = NULL;
    const Field fields[] = {
        {"format", .choice = &format, .choices = FORMATS},
        {"status", .choice = &filter->status, .choices = FEEDBACK_STATUSES,
         .given = &filter->has_status},
        {"round", .count = &filter->round, .least = 1},
        {"task", .string = &task},
        {"arm", .string = &arm},
        {"after", .count = &filter->after},
        {"limit", .count = &filter->limit, .least = 1, .most = LIMIT_FEEDBACK_PER_REQUEST},
        {"separator", .string = &dialect.separator},
        {"decimal", .string = &dialect.decimal},
        {"bom", .flag = &has_mark},
    };
    if (!fields_read_text(request->query, fields, COUNT_OF(fields), error) ||
        !feedback_csv_style(&dialect, has_mark, &export->style, error)) {
        return false;
    }
    filter->task = text_of(task);
    filter->arm = text_of(arm);
    export->as_csv = format == 1;
    if (filter->limit == 0) {
        /* A file has nowhere to say that it is cut short. */
        filter->limit = export->as_csv ? UINT64_MAX : DEFAULT_PAGE_ROWS;
    }
    return export->as_csv || (dialect.separator == NULL && dialect.decimal == NULL && !has_mark) ||
           FAIL(error, ERROR_INVALID, "'separator', 'decimal' and 'bom' go with format=csv");
}

static bool export_after(uint64_t first_cursor, Store *store, const Request *request, Reply *reply,
                         Error *error) {
    Export *const export = memory_new(1, sizeof *export, error);
    if (export == NULL) {
        return false;
    }
    *export = (Export){.store = store, .json = json_writer(&reply->body)};
    snprintf(export->name, sizeof export->name, "%s", request->name);
    bool ok = read_query(request, export, error);
    if (export->filter.after < first_cursor) {
        export->filter.after = first_cursor;
    }
    if (export->as_csv) {
        reply->content_type = "text/csv; charset=utf-8";
        reply->download_as = "feedback.csv";
    }
    uint64_t size = 0;
    ok = ok && store_read(store, export->name, write_first_piece, export, error) &&
         measure_rest(export, &size, error);
    if (ok && !is_complete(export)) {
        reply->rest = (ReplyStream){write_next_piece, release, export,
                                    export_rows_memory(&export->rows), size};
    } else {
        release(export);
    }
    return ok;
}

bool handle_export(void *store, const Request *request, Reply *reply, Error *error) {
    return export_after(0, store, request, reply, error);
}

bool handle_observations_export(void *store, const Request *request, Reply *reply, Error *error) {
    return export_after(OBSERVED_CURSORS, store, request, reply, error);
}
