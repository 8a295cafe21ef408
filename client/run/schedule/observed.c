#include "client/run/schedule/observed.h"

#include "client/http/reply.h"
#include "client/terminal/files.h"
#include "client/terminal/reading_print.h"

#include <math.h>

#define BATCH_BYTES (8 * MEBIBYTE)

typedef struct {
    Remote *recommender;
    const char *experiment;
    Buffer body;
    JsonWriter json;
} ObservationBatch;

static int compare_pairs(const void *left, const void *right) {
    const Score *const a = left;
    const Score *const b = right;
    return a->arm != b->arm ? (a->arm > b->arm) - (a->arm < b->arm)
                            : (a->task > b->task) - (a->task < b->task);
}

static void merge_repeats(History *history) {
    Score *const scores = history->scores;
    qsort(scores, history->score_count, sizeof *scores, compare_pairs);
    size_t kept = 0;
    for (size_t first = 0, end = 0; first < history->score_count; first = end) {
        double sum = 0;
        for (; end < history->score_count && compare_pairs(&scores[first], &scores[end]) == 0;
             end++) {
            sum += scores[end].score;
        }
        scores[kept++] =
            (Score){scores[first].arm, scores[first].task, sum / (double)(end - first)};
    }
    history->score_count = kept;
}

static bool print_reading(ScoreTable *table, Error *error) {
    ReadReport report = {0};
    read_report_add_scores(&report, "observed", table);
    const bool ok = reading_print_report(&report, READING_AS_NOTES, error);
    read_report_free(&report);
    return ok;
}

bool observed_read(const RunRequest *request, ScoreTable *table, Error *error) {
    if (request->observed_path == NULL) {
        return true;
    }
    Buffer content = {0};
    const TableOptions *const options = &request->observed_flags.values;
    const bool is_there = file_read(request->observed_path, &content, error);
    const bool ok =
        is_there && scores_read(buffer_text(&content), options, table, error) &&
        (!table->by_position || FAIL(error, ERROR_INVALID, "it must name its arms and its tasks"));
    buffer_free(&content);
    if (!ok && is_there) {
        error_qualify_options(error, "observed");
        error_locate(error, "%s", file_label(request->observed_path));
    }
    if (!ok || !print_reading(table, error)) {
        return false;
    }
    merge_repeats(&table->history);
    return true;
}

/* False for a score that cannot count. `task` is NO_INDEX for one that is not among the run's. */
static bool locate(const RunRequest *request, const ScoreTable *table, const Plan *plan,
                   const Score *score, uint32_t *arm, uint32_t *task) {
    *arm = ids_find(&plan->log->arm_ids, ids_get(&table->arms, score->arm));
    *task = ids_find(plan->names->lines, ids_get(&table->tasks, score->task));
    return *arm != NO_INDEX && (*task != NO_INDEX || !request->finite);
}

bool observed_mark(const RunRequest *request, const ScoreTable *table, Plan *plan, Error *error) {
    const History *const history = &table->history;
    const Score *left_out = NULL;
    size_t left_out_count = 0;
    size_t on_tasks = 0;
    for (size_t i = 0; i < history->score_count; i++) {
        uint32_t arm = 0;
        uint32_t task = 0;
        if (!locate(request, table, plan, &history->scores[i], &arm, &task)) {
            left_out = left_out_count++ == 0 ? &history->scores[i] : left_out;
        } else if (task != NO_INDEX) {
            Pair *const pair = plan_pair(plan, arm, task, 0, error);
            if (pair == NULL) {
                return false;
            }
            pair->is_observed = plan->tasks[task].has_observed = true;
            on_tasks++;
        }
    }
    if (request->observed_path == NULL) {
        return true;
    }
    const char *const label = file_label(request->observed_path);
    if (left_out != NULL) {
        error_set(error, ERROR_INVALID,
                  "%s: %zu of its %zu scores are not of this run's arms%s, such as '%s' on '%s'",
                  label, left_out_count, history->score_count, request->finite ? " and tasks" : "",
                  ids_get(&table->arms, left_out->arm).data,
                  ids_get(&table->tasks, left_out->task).data);
        if (left_out_count == history->score_count) {
            return false;
        }
        terminal_note("warning: %s; they are left out", error->detail);
    }
    terminal_note("%s: %zu score%s, %zu of them on this run's tasks", label,
                  history->score_count - left_out_count,
                  plural(history->score_count - left_out_count), on_tasks);
    return true;
}

/* PUT, since a score in the file may have been corrected. */
static bool flush(ObservationBatch *batch, Error *error) {
    if (batch->body.size == 0) {
        return buffer_ok(&batch->body, error);
    }
    json_end_array(&batch->json);
    const RemoteCall call = {"PUT", batch->experiment, "/observations",
                             .body = buffer_text(&batch->body)};
    const bool ok = buffer_ok(&batch->body, error) && remote_call(batch->recommender, &call, error);
    buffer_truncate(&batch->body, 0);
    return ok;
}

static bool add(ObservationBatch *batch, Text arm, Text task, double score, Error *error) {
    JsonWriter *const json = &batch->json;
    if (batch->body.size == 0) {
        *json = json_writer(&batch->body);
        json_begin_array(json, NULL);
    }
    json_begin_object(json, NULL);
    json_put_text(json, "arm", arm);
    json_put_text(json, "task", task);
    json_put_exact(json, "reward", score);
    json_end_object(json);
    return batch->body.size < BATCH_BYTES || flush(batch, error);
}

static bool add_pair(ObservationBatch *batch, const Plan *plan, uint32_t arm, uint32_t task,
                     uint64_t repeat, double score, Error *error) {
    Buffer name = {0};
    task_names_write(plan->names, task, repeat + 1, &name);
    const bool ok = buffer_ok(&name, error) &&
                    add(batch, ids_get(&plan->log->arm_ids, arm), buffer_text(&name), score, error);
    buffer_free(&name);
    return ok;
}

static bool add_roundless_trials(ObservationBatch *batch, const Journal *journal, Plan *plan,
                                 Error *error) {
    for (const TrialRecord *record = journal->records; record < journal->records + journal->count;
         record++) {
        const uint32_t arm = ids_find(&plan->log->arm_ids, ids_get(&journal->arms, record->arm));
        const uint32_t task = ids_find(plan->names->lines, ids_get(&journal->tasks, record->task));
        if (arm == NO_INDEX || task == NO_INDEX || isnan(record->score)) {
            continue;
        }
        Pair *const pair = plan_pair(plan, arm, task, record->repeat, error);
        if (pair == NULL) {
            return false;
        }
        if (!pair->has_round && isnan(pair->elsewhere)) {
            pair->elsewhere = record->score;
            if (!add_pair(batch, plan, arm, task, record->repeat, record->score, error)) {
                return false;
            }
        }
    }
    return true;
}

bool observed_send(RunRequest *request, const State *state, const ScoreTable *table, Plan *plan,
                   size_t *count, Error *error) {
    ObservationBatch batch = {&request->connection.recommender, .experiment = state->name};
    bool ok = add_roundless_trials(&batch, &state->journal, plan, error);
    for (size_t i = 0; ok && i < table->history.score_count; i++) {
        const Score *const score = &table->history.scores[i];
        uint32_t arm = 0;
        uint32_t task = 0;
        if (!locate(request, table, plan, score, &arm, &task)) {
            continue;
        }
        const Pair *const pair = task == NO_INDEX ? NULL : plan_find_pair(plan, arm, task);
        if (pair != NULL && pair->record != NULL && !isnan(pair->record->score)) {
            continue;
        }
        ++*count;
        plan->arms[arm].has_other_scores = true;
        if (pair == NULL) {
            ok = add(&batch, ids_get(&table->arms, score->arm), ids_get(&table->tasks, score->task),
                     score->score, error);
        } else if (pair->elsewhere != score->score) {
            ok = add_pair(&batch, plan, arm, task, 0, score->score, error);
        }
    }
    ok = ok && flush(&batch, error);
    buffer_free(&batch.body);
    return ok;
}
