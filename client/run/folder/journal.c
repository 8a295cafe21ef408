#include "client/run/folder/journal.h"

#include "client/http/reply.h"
#include "client/terminal/files.h"
#include "client/terminal/signals.h"
#include "common/base/array.h"
#include "common/base/clock.h"
#include "common/json/json_write.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

/* Longer than the guards of a killed run take to clean up. */
static const double LOCK_WAIT_SECONDS = 4;

static bool fail_to_write(Error *error) {
    return FAIL(error, ERROR_INTERNAL, "cannot write the record of trials: %s", strerror(errno));
}

static TrialRecord *record_of(Journal *journal, const json_t *line, Error *error) {
    const Text arm = text_of(reply_string(line, "arm"));
    TrialRecord fresh = {.repeat = reply_count(line, "repeat"), .spent = NAN, .highest_cost = NAN};
    if (!(arm.size > 0 || FAIL(error, ERROR_UNREADABLE, "it is not the record of a trial")) ||
        !ids_intern(&journal->arms, arm, &fresh.arm, error) ||
        !ids_intern(&journal->tasks, text_of(reply_string(line, "task")), &fresh.task, error)) {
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

static bool remember(Journal *journal, const json_t *line, Error *error) {
    TrialRecord *const record = record_of(journal, line, error);
    if (record == NULL) {
        return false;
    }
    const double cost = reply_number(line, "cost");
    const double paid = isnan(cost) ? reply_number(line, "price") : cost;
    record->round = reply_count(line, "round");
    record->score = reply_number(line, "score");
    record->has_ever_failed |= isnan(record->score) != 0;
    record->spent = isnan(record->spent) ? paid : record->spent + fmax(paid, 0);
    record->highest_cost = fmax(record->highest_cost, cost);
    journal->score_count += isnan(record->score) ? 0 : 1;
    return true;
}

static bool read_lines(Journal *journal, const char *path, Text content, Error *error) {
    /* A crash of the machine can leave half a line, which nobody was told of. */
    const char *const last_end = memrchr(content.data, '\n', content.size);
    Text rest = {content.data, last_end == NULL ? 0 : (size_t)(last_end + 1 - content.data)};
    bool ok = rest.size == content.size || ftruncate(journal->file, (off_t)rest.size) == 0 ||
              fail_to_write(error);
    for (size_t number = 1; ok && rest.size > 0; number++) {
        const Text line = file_next_line(&rest);
        json_t *const parsed = json_loadb(line.data, line.size, 0, NULL);
        ok = line.size == 0 || remember(journal, parsed, error) ||
             FAIL_AT(error, "%s, line %zu", path, number);
        json_decref(parsed);
    }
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

bool journal_open(Journal *journal, const char *path, Error *error) {
    *journal = (Journal){.file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600)};
    if (journal->file < 0) {
        return FAIL(error, ERROR_INTERNAL, "cannot write %s: %s", path, strerror(errno));
    }
    Buffer content = {0};
    const bool ok = lock(journal, path, error) && file_read(path, &content, error) &&
                    read_lines(journal, path, buffer_text(&content), error);
    buffer_free(&content);
    return ok;
}

static void forget(Journal *journal) {
    ids_free(&journal->arms);
    ids_free(&journal->tasks);
    ids_free(&journal->keys);
    free(journal->records);
    *journal = (Journal){.file = journal->file};
}

bool journal_clear(Journal *journal, Error *error) {
    forget(journal);
    return ftruncate(journal->file, 0) == 0 || fail_to_write(error);
}

bool journal_append(const Journal *journal, const Trial *trial, const TrialOutcome *outcome,
                    Error *error) {
    Buffer line = {0};
    JsonWriter json = json_writer(&line);
    json_begin_object(&json, NULL);
    json_put_count(&json, "round", trial->round);
    json_put_string(&json, "arm", trial->arm);
    json_put_string(&json, "task", trial->task);
    json_put_count(&json, "repeat", trial->repeat);
    json_put_rounded(&json, "seconds", round(outcome->seconds * 1000) / 1000);
    json_put_shortest(&json, "score", outcome->score);
    json_put_string(&json, "failure", isnan(outcome->score) ? outcome->failure.detail : NULL);
    if (!isnan(trial->price)) {
        json_put_shortest(&json, "price", trial->price);
    }
    if (!isnan(outcome->cost)) {
        json_put_shortest(&json, "cost", outcome->cost);
    }
    json_end_object(&json);
    json_end_line(&json);
    errno = ENOSPC; /* what a short write means */
    const bool ok = buffer_ok(&line, error) &&
                    ((write(journal->file, line.data, line.size) == (ssize_t)line.size &&
                      fdatasync(journal->file) == 0) ||
                     fail_to_write(error));
    buffer_free(&line);
    return ok;
}

void journal_close(Journal *journal) {
    if (journal->file >= 0) {
        close(journal->file);
    }
    journal->file = -1;
    forget(journal);
}
