#include "client/run/schedule/observed.h"

#include "client/http/observations.h"
#include "client/http/reply.h"
#include "client/run/folder/record.h"
#include "client/terminal/files.h"
#include "client/terminal/reading_print.h"
#include "client/terminal/score_files.h"
#include "common/estimate/summary/observed.h"
#include "common/estimate/summary/reward.h"

#include <inttypes.h>
#include <math.h>
#include <sys/stat.h>
#include <xxhash.h>

/* The observations that the run has given the recommender. */
static const char SENT_FILE[] = "observed.json";

static int compare_pairs(const void *left, const void *right) {
    const Score *const a = left;
    const Score *const b = right;
    return a->arm != b->arm ? (a->arm > b->arm) - (a->arm < b->arm)
                            : (a->task > b->task) - (a->task < b->task);
}

/* Without them, an arm that fails on the hard tasks would look the better for it. */
static bool add_failures(ScoreTable *table, Error *error) {
    bool ok = true;
    for (size_t at = 0; ok && at < table->failures.size; at += sizeof(Score)) {
        Score failure;
        memcpy(&failure, table->failures.data + at, sizeof failure);
        ok = scores_add(table, failure.arm, failure.task, REWARD_FAILED, error);
    }
    return ok;
}

/* A pair has failed only if no try at it gave a score. */
static void merge_repeats(History *history) {
    Score *const scores = history->scores;
    qsort(scores, history->score_count, sizeof *scores, compare_pairs);
    size_t kept = 0;
    for (size_t first = 0, end = 0; first < history->score_count; first = end) {
        double sum = 0;
        double count = 0;
        for (; end < history->score_count && compare_pairs(&scores[first], &scores[end]) == 0;
             end++) {
            if (reward_is_score(scores[end].score)) {
                sum += scores[end].score;
                count++;
            }
        }
        scores[kept++] =
            (Score){scores[first].arm, scores[first].task, count > 0 ? sum / count : REWARD_FAILED};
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

static bool is_own_journal(const RunRequest *request) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/trials.jsonl", request->folder);
    struct stat own;
    struct stat given;
    return stat(path, &own) == 0 && stat(request->observed_path, &given) == 0 &&
           own.st_dev == given.st_dev && own.st_ino == given.st_ino;
}

bool observed_read(const RunRequest *request, ScoreTable *table, Error *error) {
    if (request->observed_path == NULL) {
        return true;
    }
    if (request->repeat && is_own_journal(request)) {
        return FAIL(error, ERROR_INVALID,
                    "--observed names this run's own trials, which would count twice; give "
                    "another --state");
    }
    struct stat status;
    if (stat(request->observed_path, &status) == 0 && S_ISREG(status.st_mode) &&
        status.st_size == 0) {
        return true; /* every score has been taken out */
    }
    TableOptions options = request->observed_flags.values;
    options.minimizes =
        request->goal != NULL && strcmp(request->goal, GOAL_NAMES[GOAL_MINIMIZE]) == 0;
    const bool ok = score_file_read(request->observed_path, &options, table, error) &&
                    (!table->by_position ||
                     FAIL(error, ERROR_INVALID, "%s: it must name its arms and its tasks",
                          file_label(request->observed_path)));
    if (!ok) {
        error_qualify_options(error, "observed");
    }
    if (!ok || !print_reading(table, error) ||
        (!request->rules.retry_failed && !add_failures(table, error))) {
        return false;
    }
    if (!request->repeat) {
        merge_repeats(&table->history);
    }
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
        } else if (task != NO_INDEX && request->repeat) {
            on_tasks++; /* one more try, beside all that the run makes */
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
    const size_t count = history->score_count - left_out_count;
    terminal_note(
        "%s: %zu score%s%s, %zu of them on this run's tasks%s", label, count, plural(count),
        table->failures.size > 0 && !request->rules.retry_failed ? " or failures" : "", on_tasks,
        on_tasks < count ? "; the others guide the answer as a history does" : "");
    return true;
}

static bool add_pair(json_t *wanted, const Plan *plan, uint32_t arm, uint32_t task, uint64_t repeat,
                     double score, Error *error) {
    Buffer name = {0};
    task_names_write(plan->names, task, repeat + 1, &name);
    const bool ok =
        buffer_ok(&name, error) &&
        observations_put(wanted, ids_get(&plan->log->arm_ids, arm).data, name.data, score, error);
    buffer_free(&name);
    return ok;
}

static bool add_roundless_trials(json_t *wanted, const Journal *journal, Plan *plan, Error *error) {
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
        if (!pair->has_round) {
            pair->elsewhere = record->score;
            if (!add_pair(wanted, plan, arm, task, record->repeat, record->score, error)) {
                return false;
            }
        }
    }
    return true;
}

/* For a score that stands in for no trial. Each arm's first score on a task gets one name, and its
 * second another. `tries` counts them. */
static bool add_apart(json_t *wanted, json_t *tries, const char *mark, const char *arm, Text task,
                      double score, Error *error) {
    const double earlier = observations_get(tries, arm, task.data);
    const double try = isnan(earlier) ? 1 : earlier + 1;
    char name[LIMIT_ID_BYTES + 1];
    if ((size_t)snprintf(name, sizeof name, "%s%.0f:%s", mark, try, task.data) >= sizeof name) {
        snprintf(name, sizeof name, "%s%.0f#%016" PRIx64, mark, try,
                 (uint64_t)XXH64(task.data, task.size, 0));
    }
    return observations_put(tries, arm, task.data, try, error) &&
           observations_put(wanted, arm, name, score, error);
}

/* The same score may be there under its task's own name, where it would count in full: from a
 * sitting that kept no record. `sent`, unless it is NULL, gains such names. */
static bool add_file(json_t *wanted, json_t *sent, const RunRequest *request, const State *state,
                     const ScoreTable *table, const Plan *plan, size_t *count, Error *error) {
    json_t *const tries = json_object();
    bool ok = true;
    for (size_t i = 0; ok && i < table->history.score_count; i++) {
        const Score *const score = &table->history.scores[i];
        uint32_t arm = 0;
        uint32_t task = 0;
        if (!locate(request, table, plan, score, &arm, &task)) {
            continue;
        }
        const char *const arm_id = ids_get(&table->arms, score->arm).data;
        const Text task_id = ids_get(&table->tasks, score->task);
        if (task == NO_INDEX || request->repeat) {
            ++*count;
            ok = add_apart(wanted, tries, task == NO_INDEX ? OTHER_TASK_MARK : "earlier:", arm_id,
                           task_id, score->score, error) &&
                 (sent == NULL || !state->has_created ||
                  observations_put(sent, arm_id, task_id.data, score->score, error));
            continue;
        }
        const TrialRecord *const record = plan_find_pair(plan, arm, task)->record;
        if (record == NULL || isnan(record->score)) {
            ++*count;
            ok = add_pair(wanted, plan, arm, task, 0, score->score, error);
        }
    }
    json_decref(tries);
    return ok;
}

/* So that its round is run after all. */
static bool forget(void *context, const char *arm_id, const char *name, Error *error) {
    Plan *const plan = context;
    uint64_t copy = 1;
    const uint32_t arm = ids_find(&plan->log->arm_ids, text_of(arm_id));
    const uint32_t task = task_names_find(plan->names, text_of(name), &copy);
    if (arm == NO_INDEX || task == NO_INDEX) {
        return true;
    }
    Pair *const pair = plan_pair(plan, arm, task, copy - 1, error);
    if (pair != NULL) {
        pair->elsewhere = NAN;
    }
    return pair != NULL;
}

/* The record is replaced between the retractions and the additions, so that after a crash it still
 * has all that the recommender may hold. */
bool observed_send(RunRequest *request, const State *state, const ScoreTable *table, Plan *plan,
                   size_t *count, Error *error) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", state->folder, SENT_FILE);
    json_t *const recorded = json_load_file(path, 0, NULL);
    json_t *const sent = recorded != NULL ? json_incref(recorded) : json_object();
    /* A sitting without the option says nothing against what an earlier one gave. */
    const bool keeps = request->observed_path == NULL && recorded != NULL;
    json_t *const wanted = keeps ? json_deep_copy(recorded) : json_object();
    HeldObservations observations = {&request->connection.recommender, state->name,
                                     .answers = &state->journal.answers};
    size_t retracted = 0;
    bool ok =
        (wanted != NULL || FAIL(error, ERROR_NO_MEMORY, "out of memory")) &&
        add_roundless_trials(wanted, &state->journal, plan, error) &&
        add_file(wanted, recorded == NULL ? sent : NULL, request, state, table, plan, count, error);
    if (ok && json_object_size(sent) + json_object_size(wanted) > 0) {
        ok = observations_fetch(&observations, error) &&
             observations_retract(&observations, sent, wanted, forget, plan, &retracted, error) &&
             (json_equal(recorded, wanted) ||
              record_replace_file(state->folder, SENT_FILE, wanted, error)) &&
             observations_send(&observations, wanted, error);
    }
    if (ok && retracted > 0 && recorded != NULL) {
        terminal_note(
            "retracted %zu observation%s that an earlier sitting gave, and this one does not",
            retracted, plural(retracted));
    }
    observations_free(&observations);
    json_decref(wanted);
    json_decref(sent);
    json_decref(recorded);
    return ok;
}
