/* POST and PUT of /feedback and /observations. Every row is judged before any is stored. */
#include "common/base/limits.h"
#include "common/base/memory.h"
#include "common/json/json_write.h"
#include "server/daemon/compute.h"
#include "server/http/problem.h"
#include "server/recommender/feedback/intake.h"
#include "server/recommender/handlers.h"

/* A dry run's remarks of one kind: all are counted, and the first are kept as a JSON array. */
typedef struct {
    size_t count;
    Buffer text;
    JsonWriter json;
} RowRemarks;

typedef struct {
    FeedbackSource source;
    bool dry_run;
    FeedbackRows rows;
    Intake batch;
    RowRemarks problems;
    RowRemarks doubts;
    Buffer *out;
} Posting;

static void remarks_add(RowRemarks *remarks, const FeedbackRow *row, const Error *remark) {
    if (remarks->count++ >= FEEDBACK_PROBLEMS_DESCRIBED) {
        return;
    }
    JsonWriter *const json = &remarks->json;
    json_begin_object(json, NULL);
    json_put_count(json, "row", row->row);
    if (row->line == 0) {
        json_put_null(json, "line");
    } else {
        json_put_count(json, "line", row->line);
    }
    json_put_string(json, "type", problem_type(remark->kind));
    json_put_string(json, "detail", remark->detail);
    json_end_object(json);
}

static void remarks_start(RowRemarks *remarks) {
    remarks->json = json_writer(&remarks->text);
    json_begin_array(&remarks->json, NULL);
}

static bool judge_rows(Posting *posting, Error *error) {
    /* "Retry later" is only true if no other row is wrong, so it waits for the end. */
    Error early = {.kind = ERROR_NONE};
    Error problem;
    Error doubt;
    for (size_t index = 0; index < posting->rows.count; index++) {
        const FeedbackRow *const row = &posting->rows.rows[index];
        if (intake_judge(&posting->batch, index, &doubt, &problem)) {
            if (posting->dry_run && doubt.kind != ERROR_NONE) {
                remarks_add(&posting->doubts, row, &doubt);
            }
        } else if (posting->dry_run && problem.kind != ERROR_NO_MEMORY) {
            remarks_add(&posting->problems, row, &problem);
        } else if (problem.kind != ERROR_ROUND_NOT_IMPORTED) {
            *error = problem;
            return feedback_row_locate(row, error);
        } else if (early.kind == ERROR_NONE) {
            early = problem;
            feedback_row_locate(row, &early);
        }
    }
    return intake_check_whole(&posting->batch, error) &&
           (early.kind == ERROR_NONE || FAIL(error, early.kind, "%s", early.detail));
}

static void write_dry_run(Posting *posting, JsonWriter *json) {
    const Intake *const batch = &posting->batch;
    json_put_flag(json, "dry_run", true);
    size_t uncounted = 0;
    for (size_t index = 0; index < batch->count; index++) {
        uncounted += batch->fates[index].is_uncounted;
    }
    if (uncounted > 0) {
        json_put_count(json, "uncounted", uncounted);
    }
    if (!stored_schedule_started(&batch->joiner.experiment->schedule)) {
        json_put_flag(json, "new_experiment", true);
    }
    json_put_count(json, "problem_count", posting->problems.count);
    json_end_array(&posting->problems.json);
    json_put_encoded(json, "problems", buffer_text(&posting->problems.text));
    if (posting->doubts.count > 0) {
        json_put_count(json, "doubt_count", posting->doubts.count);
        json_end_array(&posting->doubts.json);
        json_put_encoded(json, "doubts", buffer_text(&posting->doubts.text));
    }
}

static bool write_receipt(Posting *posting, Error *error) {
    const size_t *const totals = posting->batch.totals;
    JsonWriter json = json_writer(posting->out);
    json_begin_object(&json, NULL);
    json_put_count(&json, "accepted", totals[ROW_ACCEPTED]);
    json_put_count(&json, "duplicates", totals[ROW_DUPLICATE]);
    if (posting->batch.hold || posting->dry_run || totals[ROW_HELD] > 0) {
        json_put_count(&json, "held", totals[ROW_HELD]);
    }
    const size_t skipped = posting->rows.skipped + totals[ROW_SKIPPED];
    if (skipped > 0 || posting->dry_run) {
        json_put_count(&json, "skipped", skipped);
    }
    if (posting->dry_run) {
        write_dry_run(posting, &json);
    }
    feedback_rows_describe(&posting->rows, posting->dry_run, &json);
    json_end_object(&json);
    return buffer_ok(&posting->problems.text, error) && buffer_ok(&posting->doubts.text, error) &&
           buffer_ok(posting->out, error);
}

static bool take_rows(void *context, Change *change, Error *error) {
    Posting *const posting = context;
    posting->batch.joiner.experiment = change->state;
    if (posting->dry_run) {
        remarks_start(&posting->problems);
        remarks_start(&posting->doubts);
    }
    const bool minimizes =
        posting->batch.joiner.experiment->schedule.log.settings.goal == GOAL_MINIMIZE;
    return change_expect_id(change, posting->batch.id, error) &&
           feedback_doubts_settle(&posting->rows.doubts, &posting->source.layout, minimizes,
                                  &posting->rows.reading, error) &&
           feedback_rows_relabel(&posting->rows, experiment_answers(change->state), error) &&
           judge_rows(posting, error) && write_receipt(posting, error) &&
           (posting->dry_run || (experiment_add_answers(&posting->rows.answers, change, error) &&
                                 intake_store(&posting->batch, change, error)));
}

static bool read_rows(void *context, Error *error) {
    Posting *const posting = context;
    if (!feedback_rows_read(&posting->source, &posting->rows, error)) {
        return false;
    }
    const char *const id = posting->rows.id;
    if (id != NULL && posting->batch.id != NULL && strcmp(id, posting->batch.id) != 0) {
        return FAIL(error, ERROR_INVALID, "the rows and the query give different values of 'id'");
    }
    posting->batch.id = id != NULL ? id : posting->batch.id;
    posting->batch.joiner.replaces |= posting->rows.replaces;
    posting->batch.rows = posting->rows.rows;
    posting->batch.count = posting->rows.count;
    return intake_start(&posting->batch, error);
}

/* `posting` says which of the routes this is. */
static bool post(Store *store, const Request *request, Posting *posting, Reply *reply,
                 Error *error) {
    Intake *const batch = &posting->batch;
    const Field fields[] = {
        {"dry_run", .flag = &posting->dry_run},
        {"id", .string = &batch->id},
        FEEDBACK_LAYOUT_FIELDS(posting->source.layout),
        {"hold", .flag = &batch->hold},
    };
    const size_t field_count = COUNT_OF(fields) - (posting->source.observed ? 1 : 0);
    if (!fields_read_text(request->query, fields, field_count, error)) {
        return false;
    }
    posting->source.body = request->body;
    posting->source.is_csv = request->body_kind == BODY_CSV;
    posting->source.keep_bad_rows = posting->dry_run;
    posting->out = &reply->body;
    /* An ordinary post must not queue behind computations; a huge one must not crowd them out. */
    const bool is_heavy = request->body.size > MEBIBYTE;
    const bool ok =
        (is_heavy ? compute_run(read_rows, posting, error) : read_rows(posting, error)) &&
        store_write(store, request->name, batch->hold ? MAY_CREATE : MUST_EXIST, take_rows, posting,
                    error);
    intake_free(batch);
    feedback_rows_free(&posting->rows);
    buffer_free(&posting->problems.text);
    buffer_free(&posting->doubts.text);
    return ok;
}

bool handle_feedback(void *store, const Request *request, Reply *reply, Error *error) {
    return post(store, request, &(Posting){0}, reply, error);
}

bool handle_feedback_replaced(void *store, const Request *request, Reply *reply, Error *error) {
    return post(store, request, &(Posting){.batch.joiner.replaces = true}, reply, error);
}

bool handle_observations(void *store, const Request *request, Reply *reply, Error *error) {
    return post(store, request, &(Posting){.source.observed = true}, reply, error);
}

bool handle_observations_replaced(void *store, const Request *request, Reply *reply, Error *error) {
    Posting posting = {.source.observed = true, .batch.joiner.replaces = true};
    return post(store, request, &posting, reply, error);
}
