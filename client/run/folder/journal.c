#include "client/run/folder/journal.h"

#include "client/http/reply.h"
#include "client/terminal/files.h"
#include "client/terminal/signals.h"
#include "common/base/array.h"
#include "common/base/clock.h"
#include "common/estimate/summary/reward.h"
#include "common/json/json_write.h"
#include "common/table/answers/spelling.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#define TRIALS_FILE "trials.jsonl"
#define RUNNING_FILE "running.jsonl"
#define LINE_START "{\"round\":"

enum {
    PLACE_BYTES = 8192 /* a line with the longest ids and failure fits */
};

/* Longer than the guards of a killed run take to clean up. */
static const double LOCK_WAIT_SECONDS = 4;

static bool fail_to_write(Error *error) {
    return FAIL(error, ERROR_INTERNAL, "cannot write the record of trials: %s", strerror(errno));
}

static TrialRecord *record_of(Journal *journal, uint32_t arm, const json_t *line, Error *error) {
    TrialRecord fresh = {arm, .group = NO_INDEX, .repeat = reply_count(line, "repeat")};
    if (!ids_intern(&journal->tasks, text_of(reply_string(line, "task")), &fresh.task, error)) {
        return NULL;
    }
    const uint64_t key[] = {fresh.arm, fresh.task, fresh.repeat};
    uint32_t index = 0;
    if (!ARRAY_RESERVE(journal->records, journal->capacity, journal->count + 1, error) ||
        !ids_intern(&journal->keys, (Text){(const char *)key, sizeof key}, &index, error)) {
        return NULL;
    }
    if (index == journal->count) {
        journal->records[journal->count++] = fresh;
    }
    return &journal->records[index];
}

static TrialEnd end_of(const json_t *line) {
    if (json_is_true(json_object_get(line, "cut_short"))) {
        return TRIAL_CUT_SHORT;
    }
    if (json_is_true(json_object_get(line, "deferred"))) {
        return TRIAL_DEFERRED;
    }
    return isnan(reply_number(line, "score")) && json_object_get(line, "answer") == NULL
               ? TRIAL_FAILED
               : TRIAL_SCORED;
}

static bool remember(Journal *journal, const json_t *line, Error *error) {
    const Text arm = text_of(reply_string(line, "arm"));
    RecordedPayment paid = {.payment = {end_of(line), reply_number(line, "cost"),
                                        reply_number(line, "price"),
                                        reply_number(line, "at_most")}};
    if (!(arm.size > 0 || FAIL(error, ERROR_UNREADABLE, "it is not the record of a trial")) ||
        !ids_intern(&journal->arms, arm, &paid.arm, error) ||
        !ARRAY_RESERVE(journal->payments, journal->payment_capacity, journal->payment_count + 1,
                       error)) {
        return false;
    }
    journal->payments[journal->payment_count++] = paid;
    const uint64_t number = reply_count(line, "number");
    journal->last_number = number > journal->last_number ? number : journal->last_number;
    if (paid.payment.end != TRIAL_SCORED && paid.payment.end != TRIAL_FAILED) {
        return true;
    }
    TrialRecord *const record = record_of(journal, paid.arm, line, error);
    const json_t *const answer = json_object_get(line, "answer");
    uint32_t label = 0;
    const Text group = text_of(reply_string(line, "group"));
    if (record == NULL ||
        (group.size > 0 && !ids_intern(&journal->groups, group, &record->group, error)) ||
        (answer != NULL && !spelling_read_json(answer, &journal->answers, &label, error))) {
        return false;
    }
    record->round = reply_count(line, "round");
    record->score = answer != NULL ? reward_of_answer(label) : reply_number(line, "score");
    record->has_ever_failed |= paid.payment.end == TRIAL_FAILED;
    journal->score_count += paid.payment.end == TRIAL_SCORED;
    return true;
}

/* A write that was cut off leaves the start of a line, with the next one after it. */
static json_t *parse_line(Text line) {
    json_t *parsed = NULL;
    const char *const end = line.data + line.size;
    for (const char *at = line.data; parsed == NULL && at != NULL && at < end;
         at = memmem(at + 1, (size_t)(end - at - 1), LINE_START, strlen(LINE_START))) {
        parsed = json_loadb(at, (size_t)(end - at), 0, NULL);
    }
    return parsed;
}

static bool write_whole(int file, Text bytes, off_t offset) {
    errno = ENOSPC; /* what a short write means */
    return pwrite(file, bytes.data, bytes.size, offset) == (ssize_t)bytes.size;
}

/* The lock is of the kind that each process holds for itself. */
static bool append(const Journal *journal, Text line, Error *error) {
    if (lockf(journal->running_file, F_LOCK, 0) != 0) {
        return fail_to_write(error);
    }
    const off_t end = lseek(journal->file, 0, SEEK_END);
    const bool ok = (write_whole(journal->file, line, end) && fdatasync(journal->file) == 0) ||
                    fail_to_write(error);
    const bool is_whole = ok || ftruncate(journal->file, end) == 0;
    return lockf(journal->running_file, F_ULOCK, 0) == 0 && is_whole && ok;
}

/* The places that hold a line, as an object by the trials' numbers. */
static json_t *read_places(Text content) {
    json_t *const lines = json_object();
    while (content.size > 0) {
        const Text place = {content.data, content.size < PLACE_BYTES ? content.size : PLACE_BYTES};
        content = (Text){content.data + place.size, content.size - place.size};
        json_t *const line = json_loadb(place.data, place.size, JSON_DISABLE_EOF_CHECK, NULL);
        char key[24];
        snprintf(key, sizeof key, "%" PRIu64, reply_count(line, "number"));
        if (line != NULL) {
            json_object_set_new(lines, key, json_stringn(place.data, strcspn(place.data, "\n")));
        }
        json_decref(line);
    }
    return lines;
}

static bool read_line(Journal *journal, Text line, json_t *unsettled, Error *error) {
    json_t *const parsed = parse_line(line);
    const bool ok = remember(journal, parsed, error);
    char key[24];
    snprintf(key, sizeof key, "%" PRIu64, reply_count(parsed, "number"));
    json_object_del(unsettled, key);
    json_decref(parsed);
    return ok;
}

static bool read_trials(Journal *journal, const char *path, Text content, json_t *unsettled,
                        Error *error) {
    /* A crash of the machine can leave half a line, which nobody was told of. */
    const char *const last_end = memrchr(content.data, '\n', content.size);
    Text rest = {content.data, last_end == NULL ? 0 : (size_t)(last_end + 1 - content.data)};
    bool ok = rest.size == content.size || journal->file < 0 ||
              ftruncate(journal->file, (off_t)rest.size) == 0 || fail_to_write(error);
    for (size_t number = 1; ok && rest.size > 0; number++) {
        const Text line = file_next_line(&rest);
        ok = line.size == 0 || read_line(journal, line, unsettled, error) ||
             FAIL_AT(error, "%s, line %zu", path, number);
    }
    return ok;
}

static bool take_unsettled(Journal *journal, json_t *unsettled, Error *error) {
    Buffer lines = {0};
    bool ok = true;
    for (void *at = json_object_iter(unsettled); ok && at != NULL;
         at = json_object_iter_next(unsettled, at)) {
        const Text line = text_of(json_string_value(json_object_iter_value(at)));
        buffer_printf(&lines, "%s\n", line.data);
        ok = read_line(journal, line, NULL, error);
    }
    ok =
        ok && buffer_ok(&lines, error) &&
        (journal->file < 0 || ((lines.size == 0 || append(journal, buffer_text(&lines), error)) &&
                               (ftruncate(journal->running_file, 0) == 0 || fail_to_write(error))));
    buffer_free(&lines);
    return ok;
}

/* The places come first, so a trial that ends meanwhile is in one file at least. */
static bool read_files(Journal *journal, const char *folder, Error *error) {
    char path[PATH_MAX];
    Buffer content = {0};
    snprintf(path, sizeof path, "%s/" RUNNING_FILE, folder);
    bool ok = access(path, F_OK) != 0 || file_read(path, &content, error);
    json_t *const unsettled = read_places(buffer_text(&content));
    buffer_truncate(&content, 0);
    snprintf(path, sizeof path, "%s/" TRIALS_FILE, folder);
    ok = ok && (unsettled != NULL || FAIL(error, ERROR_NO_MEMORY, "out of memory")) &&
         file_read(path, &content, error) &&
         read_trials(journal, path, buffer_text(&content), unsettled, error) &&
         take_unsettled(journal, unsettled, error);
    json_decref(unsettled);
    buffer_free(&content);
    return ok;
}

static bool lock(const Journal *journal, const char *path, Error *error) {
    const double deadline = clock_seconds() + LOCK_WAIT_SECONDS;
    while (flock(journal->file, LOCK_EX | LOCK_NB) != 0) {
        if (errno != EWOULDBLOCK) {
            return FAIL(error, ERROR_INTERNAL, "cannot lock %s: %s", path, strerror(errno));
        }
        if (clock_seconds() > deadline || signals_stop_request() != STOP_NOT_ASKED) {
            return FAIL(error, ERROR_BUSY, "another run is using %s; --state names another folder",
                        path);
        }
        signals_wait(0.02);
    }
    return true;
}

static bool open_file(const char *folder, const char *name, int *file, Error *error) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    *file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    return *file >= 0 || FAIL(error, ERROR_INTERNAL, "cannot write %s: %s", path, strerror(errno));
}

bool journal_open(Journal *journal, const char *folder, Error *error) {
    *journal = (Journal){.running_file = -1};
    return open_file(folder, TRIALS_FILE, &journal->file, error) && lock(journal, folder, error) &&
           open_file(folder, RUNNING_FILE, &journal->running_file, error) &&
           read_files(journal, folder, error);
}

bool journal_is_in_use(const char *folder) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" TRIALS_FILE, folder);
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    const bool is_locked = file >= 0 && flock(file, LOCK_SH | LOCK_NB) != 0;
    return (file < 0 || close(file) == 0) && is_locked;
}

bool journal_read(Journal *journal, const char *folder, Error *error) {
    *journal = (Journal){.file = -1};
    return read_files(journal, folder, error);
}

Payment payment_of(const Trial *trial, const TrialOutcome *outcome) {
    return (Payment){outcome->end, outcome->cost, trial->price,
                     outcome->end == TRIAL_CUT_SHORT ? trial->at_most : NAN};
}

static void put_amount(JsonWriter *json, const char *name, double amount) {
    if (!isnan(amount)) {
        json_put_shortest(json, name, amount);
    }
}

static void write_line(Buffer *line, const Trial *trial, const TrialOutcome *outcome) {
    const Payment payment = payment_of(trial, outcome);
    JsonWriter json = json_writer(line);
    json_begin_object(&json, NULL);
    json_put_count(&json, "round", trial->round);
    json_put_string(&json, "arm", trial->arm);
    json_put_string(&json, "task", trial->task);
    if (trial->group != NULL) {
        json_put_string(&json, "group", trial->group);
    }
    json_put_count(&json, "repeat", trial->repeat);
    json_put_rounded(&json, "seconds", round(outcome->seconds * 1000) / 1000);
    if (reward_is_answer(outcome->score)) {
        spelling_write(&json, "answer", outcome_answer(outcome));
    } else {
        json_put_shortest(&json, "score", outcome->score);
    }
    json_put_string(&json, "failure",
                    outcome->end == TRIAL_FAILED ? outcome->failure.detail : NULL);
    if (outcome->end == TRIAL_CUT_SHORT || outcome->end == TRIAL_DEFERRED) {
        json_put_flag(&json, outcome->end == TRIAL_CUT_SHORT ? "cut_short" : "deferred", true);
    }
    put_amount(&json, "price", payment.price);
    put_amount(&json, "cost", payment.cost);
    put_amount(&json, "at_most", payment.at_most);
    json_put_count(&json, "number", trial->number);
    json_end_object(&json);
    json_end_line(&json);
}

/* An empty line frees the place. That needs no sync, since the number shows what was settled. */
static bool fill_place(const Journal *journal, const Trial *trial, Text line, Error *error) {
    char place[PLACE_BYTES];
    memset(place, ' ', sizeof place);
    memcpy(place, line.data, line.size < sizeof place ? line.size : sizeof place);
    place[sizeof place - 1] = '\n';
    return (write_whole(journal->running_file, (Text){place, sizeof place},
                        (off_t)(trial->place * PLACE_BYTES)) &&
            (line.size == 0 || fdatasync(journal->running_file) == 0)) ||
           fail_to_write(error);
}

bool journal_begin(const Journal *journal, const Trial *trial, Error *error) {
    Buffer line = {0};
    write_line(&line, trial,
               &(TrialOutcome){TRIAL_CUT_SHORT, .score = NAN, .seconds = NAN, .cost = NAN});
    const bool ok =
        buffer_ok(&line, error) && fill_place(journal, trial, buffer_text(&line), error);
    buffer_free(&line);
    return ok;
}

bool journal_settle(const Journal *journal, const Trial *trial, const TrialOutcome *outcome,
                    Error *error) {
    const Payment payment = payment_of(trial, outcome);
    if (payment_is_free(&payment)) {
        return fill_place(journal, trial, text_of(""), error);
    }
    Buffer line = {0};
    write_line(&line, trial, outcome);
    const bool is_written = buffer_ok(&line, error);
    const bool ok = is_written && append(journal, buffer_text(&line), error);
    if (is_written) {
        fill_place(journal, trial, ok ? text_of("") : buffer_text(&line), &(Error){0});
    }
    buffer_free(&line);
    return ok;
}

void journal_close(Journal *journal) {
    if (journal->file >= 0) {
        close(journal->running_file);
        close(journal->file);
    }
    ids_free(&journal->arms);
    ids_free(&journal->tasks);
    ids_free(&journal->groups);
    ids_free(&journal->keys);
    answer_set_free(&journal->answers);
    free(journal->records);
    free(journal->payments);
    *journal = (Journal){.file = -1};
}
