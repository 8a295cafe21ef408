#include "client/run/folder/state.h"

#include "client/http/local_daemons.h"
#include "client/http/reply.h"
#include "client/run/folder/fingerprints.h"
#include "client/run/folder/record.h"
#include "client/terminal/files.h"
#include "common/base/random.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LONGEST_FOLDER = PATH_MAX - 64
};

/* The command and the goal say what a score means. An experiment keeps the others for life. */
static const char *const FIXED_SETTINGS[] = {"goal", "reward_range", "schedule", "seed", NULL};
static const char *const COMMAND[] = {"command", NULL};
static const char *const PRIOR_FILES[] = {"history", "kernel", "prior_mean", NULL};

bool state_save(State *state, Error *error) {
    json_t *const members = json_pack(
        "{si ss ss sb sI sI sb sI sI sI si so? sO}", "format", RUN_RECORD_FORMAT, "name",
        state->name, "id", state->id, "created", state->has_created, "seed",
        (json_int_t)state->seed, "order_seed", (json_int_t)state->order_seed, "hides_tasks",
        state->hides_tasks, "arms_per_task", (json_int_t)state->arms_per_task, "drawn_for",
        (json_int_t)state->drawn_for, "drawn_rounds", (json_int_t)state->drawn_rounds, "draw_end",
        (int)state->draw_end, "failure_score", json_real(state->failure_score), "shortlists",
        state->shortlists);
    return (json_object_update_new(state->record, members) == 0 ||
            FAIL(error, ERROR_NO_MEMORY, "out of memory")) &&
           record_replace_file(state->folder, RUN_RECORD_FILE, state->record, error);
}

bool state_save_question(State *state, const Parameters *question, Error *error) {
    json_object_del(state->record, "notes");
    json_t *const list = json_array();
    bool ok = json_object_set_new(state->record, "question", list) == 0;
    for (const FormPart *part = question->parts; ok && part < question->parts + question->count;
         part++) {
        ok = json_array_append_new(
                 list, json_pack("[ss%]", part->name, part->content.data, part->content.size)) == 0;
    }
    return (ok || FAIL(error, ERROR_NO_MEMORY, "out of memory")) && state_save(state, error);
}

/* A folder's name, which a sentence may quote, need not be UTF-8, but the record must. */
bool state_save_notes(State *state, const json_t *sentences, Error *error) {
    json_t *const notes = json_array();
    for (size_t i = 0; i < json_array_size(sentences); i++) {
        json_array_append_new(notes, json_string(json_string_value(json_array_get(sentences, i))));
    }
    return (json_object_set_new(state->record, "notes", notes) == 0 ||
            FAIL(error, ERROR_NO_MEMORY, "out of memory")) &&
           state_save(state, error);
}

/* Format 1 had one seed, which --seed replaced, and never joined an experiment. */
static void resume(State *state, const RunRequest *request) {
    json_t *const record = state->record;
    snprintf(state->name, sizeof state->name, "%s", reply_string(record, "name"));
    state->seed = request->has_seed ? request->seed : reply_count(record, "seed");
    if (reply_count(record, "format") < 2) {
        state->order_seed = state->seed;
        state->has_created = true;
        state->arms_per_task = fingerprints_find_arms_per_task(json_object_get(record, "inputs"));
        return;
    }
    snprintf(state->id, sizeof state->id, "%s", reply_string(record, "id"));
    state->has_created = json_is_true(json_object_get(record, "created"));
    state->order_seed = reply_count(record, "order_seed");
    state->hides_tasks = json_is_true(json_object_get(record, "hides_tasks"));
    state->arms_per_task = reply_count(record, "arms_per_task");
    state->drawn_for = reply_count(record, "drawn_for");
    state->drawn_rounds = reply_count(record, "drawn_rounds");
    state->failure_score = reply_number(record, "failure_score");
    state->draw_end = (unsigned)reply_count(record, "draw_end");
    json_array_extend(state->shortlists, json_object_get(record, "shortlists"));
}

/* No score is on record, so a crash only leads here again. The failures stay paid for. */
static bool start_afresh(State *state, const RunRequest *request, Error *error) {
    uint64_t entropy[3];
    if (!random_entropy(entropy, sizeof entropy, error)) {
        return false;
    }
    state->seed = request->has_seed ? request->seed : entropy[0] % LIMIT_SAFE_INTEGER;
    state->order_seed = request->has_seed ? request->seed : entropy[1] % LIMIT_SAFE_INTEGER;
    snprintf(state->name, sizeof state->name, "run-%08" PRIx32, (uint32_t)entropy[2]);
    state->hides_tasks = request->hide_tasks;
    json_decref(state->record);
    state->record = json_object();
    return true;
}

/* The first task that has a score and is not among `tasks`, or the absent text. */
static Text find_lost_task(const Journal *journal, const IdTable *tasks) {
    for (const TrialRecord *trial = journal->records; trial < journal->records + journal->count;
         trial++) {
        const Text task = ids_get(&journal->tasks, trial->task);
        if (!isnan(trial->score) && ids_find(tasks, task) == NO_INDEX) {
            return task;
        }
    }
    return text_of(NULL);
}

static bool fail_changed(const State *state, const char *changed, Text lost_task, Error *error) {
    const size_t scores = state->journal.score_count;
    error_set(error, ERROR_EXPERIMENT_EXISTS,
              "%s holds %zu score%s from a run with other inputs (changed: %s)", state->folder,
              scores, plural(scores), changed);
    if (lost_task.data != NULL) {
        error_append(error, ", and the task '%.*s' has a score and is gone", TEXT_ARGS(lost_task));
    }
    error_append(
        error,
        ". Put them back to resume, or name another folder with --state; there, --observed "
        "%s/trials.jsonl counts these scores if they still hold",
        state->folder);
    return false;
}

static bool resume_or_start(State *state, const RunRequest *request, const IdTable *tasks,
                            json_t *prints, Error *error) {
    json_t *const saved = json_object_get(state->record, "inputs");
    const bool has_scores = state->journal.score_count > 0;
    if (saved == NULL) {
        return has_scores ? FAIL(error, ERROR_UNREADABLE, "%s/%s is missing or damaged",
                                 state->folder, RUN_RECORD_FILE)
                          : start_afresh(state, request, error);
    }
    Buffer changed = {0};
    fingerprints_compare(prints, saved, PRIOR_FILES, &changed);
    state->has_changed_files = changed.size > 0;
    buffer_truncate(&changed, 0);
    fingerprints_compare(prints, saved, FIXED_SETTINGS, &changed);
    if (has_scores) {
        fingerprints_compare(prints, saved, COMMAND, &changed);
    }
    if (request->hide_tasks && !json_is_true(json_object_get(state->record, "hides_tasks"))) {
        buffer_printf(&changed, "%shide_tasks", changed.size == 0 ? "" : ", ");
    }
    const Text lost_task = find_lost_task(&state->journal, tasks);
    if (lost_task.data != NULL) {
        buffer_printf(&changed, "%stasks", changed.size == 0 ? "" : ", ");
    }
    /* Until there is a score, only a mended command goes on with the rounds that were drawn. */
    const bool is_same_draw =
        reply_count(state->record, "drawn_for") == state->draw_inputs && !state->has_changed_files;
    bool ok = buffer_ok(&changed, error);
    const bool keeps_name = request->name != NULL && request->connection.sampler.url_given;
    if (ok && changed.size == 0 && (has_scores || is_same_draw || keeps_name)) {
        resume(state, request);
    } else if (ok) {
        ok = has_scores ? fail_changed(state, changed.data, lost_task, error)
                        : start_afresh(state, request, error);
    }
    buffer_free(&changed);
    return ok;
}

static bool is_from_environment(const Remote *remote, const char *variable) {
    const char *const value = getenv(variable);
    return value != NULL && strcmp(value, remote->url) == 0;
}

static bool stay_local(const State *state, ClientConnection *connection, Error *error) {
    if (!connection->sampler.url_given) {
        return true;
    }
    if (!is_from_environment(&connection->sampler, "BLINDPICK_SAMPLER") ||
        !is_from_environment(&connection->recommender, "BLINDPICK_RECOMMENDER")) {
        return FAIL(error, ERROR_EXPERIMENT_EXISTS,
                    "the run in %s has daemons of its own. --move sends its files and tasks to the "
                    "sampler, and its scores to the recommender",
                    state->folder);
    }
    terminal_note("the run in %s stays with its own daemons; --move takes it to those of the "
                  "environment",
                  state->folder);
    connection->sampler.url_given = connection->recommender.url_given = false;
    return true;
}

static bool record_url(State *state, Remote *remote, bool stays) {
    const char *const recorded = reply_string(state->record, remote->role);
    if (stays && !remote->url_given && *recorded != '\0') {
        remote->url = recorded;
        remote->url_given = true;
        return true;
    }
    return json_object_set_new(state->record, remote->role,
                               json_string(remote->url_given ? remote->url : "")) == 0;
}

/* Given daemons may have a new address. Whether they are the same is for them to show. */
static bool settle_daemons(State *state, RunRequest *request, Error *error) {
    ClientConnection *const connection = &request->connection;
    const bool stays = state->journal.score_count > 0 && !request->move;
    const char *const recommender = reply_string(state->record, "recommender");
    const bool was_local = reply_count(state->record, "format") < 2
                               ? local_daemons_were_in(state->folder)
                               : *recommender == '\0';
    if (stays && was_local && !stay_local(state, connection, error)) {
        return false;
    }
    state->has_new_recommender =
        connection->recommender.url_given && strcmp(connection->recommender.url, recommender) != 0;
    const bool ok = record_url(state, &connection->sampler, stays) &&
                    record_url(state, &connection->recommender, stays);
    state->has_own_daemons = !connection->sampler.url_given;
    return ok || FAIL(error, ERROR_INVALID, "a daemon's URL is not UTF-8");
}

static bool take_name(State *state, const char *name, Error *error) {
    if (name == NULL || strcmp(name, state->name) == 0) {
        return true;
    }
    if (strlen(name) > LIMIT_NAME_BYTES || !id_check(text_of(name), &(Error){0})) {
        return FAIL(error, ERROR_INVALID, "--name takes 1 to %zu letters, digits, _ . or -",
                    LIMIT_NAME_BYTES);
    }
    snprintf(state->name, sizeof state->name, "%s", name);
    state->drawn_for = 0;
    return true;
}

static bool make_folder(const char *path, Error *error) {
    return mkdir(path, 0700) == 0 || errno == EEXIST ||
           FAIL(error, ERROR_INTERNAL, "cannot make the folder %s: %s", path, strerror(errno));
}

bool state_open(State *state, RunRequest *request, const IdTable *tasks, Error *error) {
    const char *const folder = request->folder;
    *state = (State){.folder = folder,
                     .journal = {.file = -1},
                     .is_moving = request->move,
                     .failure_score = NAN,
                     .shortlists = json_array()};
    if (strlen(folder) > LONGEST_FOLDER) {
        return FAIL(error, ERROR_INVALID, "the path of --state is too long");
    }
    snprintf(state->output_folder, sizeof state->output_folder, "%s/output", folder);
    json_t *const prints = fingerprints_take(request, tasks, error);
    state->draw_inputs = fingerprints_of_draw(prints, request);
    const bool ok = prints != NULL && make_folder(folder, error) &&
                    make_folder(state->output_folder, error) &&
                    journal_open(&state->journal, folder, error) &&
                    record_read(folder, &state->record, error) &&
                    resume_or_start(state, request, tasks, prints, error) &&
                    (json_object_set(state->record, "inputs", prints) == 0 ||
                     FAIL(error, ERROR_NO_MEMORY, "out of memory")) &&
                    settle_daemons(state, request, error) && take_name(state, request->name, error);
    json_decref(prints);
    json_object_del(state->record, "max_spend");
    json_object_set_new(state->record, "max_spend", json_real(request->rules.max_spend));
    if (request->arms_per_task > 0) {
        state->arms_per_task = request->arms_per_task;
    }
    return ok;
}

void state_close(State *state) {
    journal_close(&state->journal);
    json_decref(state->shortlists);
    json_decref(state->record);
}
