#include "server/db/sqlite_committer.h"

#include "common/base/memory.h"
#include "server/db/sqlite_gather.h"
#include "server/db/wakeup.h"

#include <pthread.h>
#include <signal.h>
#include <time.h>

enum {
    CHECKPOINT_PAGES = 1000,
    ERASE_PATIENCE_MILLISECONDS = 100
};

/* It lives on the stack of the thread that waits for it. */
typedef struct QueuedCommit {
    const Statement *statements;
    size_t count;
    bool committed;
    Error *error;
    Wakeup done;
    struct QueuedCommit *next;
} QueuedCommit;

struct Committer {
    pthread_t thread;
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    QueuedCommit *first;
    QueuedCommit **end;
    bool stopping;
    /* the thread's own */
    sqlite3 *connection;
    int log_pages;
    bool log_holds_erased;
};

/* Having this hook also turns off SQLite's own checkpoints, which would delay the replies. */
static int note_log_size(void *context, sqlite3 *connection, const char *schema, int pages) {
    (void)connection;
    (void)schema;
    ((Committer *)context)->log_pages = pages;
    return SQLITE_OK;
}

/* A checkpoint that fails loses nothing: the log stays, and a later one does the work. */
static bool checkpoint(Committer *committer, int mode, int patience_milliseconds) {
    sqlite3 *const connection = committer->connection;
    sqlite3_busy_timeout(connection, patience_milliseconds);
    const int code = sqlite3_wal_checkpoint_v2(connection, NULL, mode, NULL, NULL);
    sqlite3_busy_timeout(connection, SQLITE_PATIENCE_MILLISECONDS);
    committer->log_pages = 0;
    return code == SQLITE_OK;
}

/* Deleted rows are zeroed, but their old pages stay in the log until it is emptied, and that has to
 * wait for readers. */
static void erase_log(Committer *committer, int patience_milliseconds) {
    committer->log_holds_erased =
        !checkpoint(committer, SQLITE_CHECKPOINT_TRUNCATE, patience_milliseconds);
    if (!committer->log_holds_erased) {
        /* Pages in memory are not scrubbed, and would take old rows into the log again. */
        sqlite3_db_release_memory(committer->connection);
    }
}

static bool write_group(sqlite3 *connection, const QueuedCommit *group, bool *erases,
                        Error *error) {
    sqlite_abandon(connection); /* in case an earlier rollback failed */
    bool ok = sqlite_run_sql(connection, "BEGIN IMMEDIATE", error);
    for (; group != NULL; group = group->next) {
        for (size_t i = 0; ok && i < group->count; i++) {
            ok = sqlite_run(connection, &group->statements[i], NULL, NULL, error);
            *erases = *erases || group->statements[i].erases;
        }
    }
    ok = ok && sqlite_run_sql(connection, "COMMIT", error);
    sqlite_abandon(connection);
    return ok;
}

static void commit_group(Committer *committer, QueuedCommit *group) {
    Error error;
    bool erases = false;
    const bool committed = write_group(committer->connection, group, &erases, &error);
    /* After a failure, emptying the log gives room back to a full disk, and removes a commit that
     * was written but not synced, which a restart would otherwise bring to life. */
    if (erases || !committed) {
        erase_log(committer, ERASE_PATIENCE_MILLISECONDS);
    }
    while (group != NULL) {
        QueuedCommit *const next = group->next;
        group->committed = committed;
        if (!committed) {
            *group->error = error;
        }
        wakeup_send(&group->done);
        group = next;
    }
}

/* Takes all that has queued. While an erasure is due, it returns now and then with nothing.
 * False means stop. */
static bool await_group(Committer *committer, QueuedCommit **group) {
    pthread_mutex_lock(&committer->mutex);
    if (committer->first == NULL && !committer->stopping) {
        if (committer->log_holds_erased) {
            const struct timespec retry = {.tv_sec = time(NULL) + 2};
            pthread_cond_timedwait(&committer->changed, &committer->mutex, &retry);
        } else {
            pthread_cond_wait(&committer->changed, &committer->mutex);
        }
    }
    *group = committer->first;
    committer->first = NULL;
    committer->end = &committer->first;
    const bool go_on = *group != NULL || !committer->stopping;
    pthread_mutex_unlock(&committer->mutex);
    return go_on;
}

static void *run(void *context) {
    Committer *const committer = context;
    QueuedCommit *group = NULL;
    while (await_group(committer, &group)) {
        if (group != NULL) {
            commit_group(committer, group);
        }
        if (committer->log_holds_erased) {
            erase_log(committer, 0);
        } else if (committer->log_pages >= CHECKPOINT_PAGES) {
            checkpoint(committer, SQLITE_CHECKPOINT_PASSIVE, 0);
        }
    }
    return NULL;
}

static bool require_wal(void *context, const Value *row, Error *error) {
    (void)context;
    return text_equal(row[0].bytes, text_of("wal")) ||
           FAIL(error, ERROR_STORAGE, "SQLite cannot keep a write-ahead log on this file system");
}

static bool start_log(Committer *committer, Error *error) {
    sqlite3 *const connection = committer->connection;
    if (!sqlite_scrub_once(connection, error) ||
        !sqlite_run(connection, &(Statement){.sql = "PRAGMA journal_mode = WAL"}, require_wal, NULL,
                    error) ||
        !sqlite_run_sql(connection, "PRAGMA journal_size_limit = 8388608", error) ||
        !sqlite_run_sql(connection, "PRAGMA schema_version", error) || /* a read opens the log */
        !gather_log_writes(connection, error)) {
        return false;
    }
    sqlite3_db_config(connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
    sqlite3_wal_hook(connection, note_log_size, committer);
    /* A process that was killed may have left a commit unsynced, or an erasure unfinished. */
    erase_log(committer, ERASE_PATIENCE_MILLISECONDS);
    return true;
}

/* Signals are the main thread's business, whenever it gets round to them. */
static bool start_thread(Committer *committer, Error *error) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const int code = pthread_create(&committer->thread, NULL, run, committer);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return code == 0 || FAIL(error, ERROR_NO_MEMORY, "cannot start a thread");
}

static void committer_free(Committer *committer) {
    sqlite3_wal_hook(committer->connection, NULL, NULL);
    pthread_cond_destroy(&committer->changed);
    pthread_mutex_destroy(&committer->mutex);
    free(committer);
}

Committer *committer_start(sqlite3 *connection, Error *error) {
    Committer *const committer = memory_new(1, sizeof *committer, error);
    if (committer == NULL) {
        return NULL;
    }
    committer->connection = connection;
    committer->end = &committer->first;
    pthread_mutex_init(&committer->mutex, NULL);
    pthread_cond_init(&committer->changed, NULL);
    if (!start_log(committer, error) || !start_thread(committer, error)) {
        committer_free(committer);
        return NULL;
    }
    return committer;
}

void committer_stop(Committer *committer) {
    if (committer == NULL) {
        return;
    }
    pthread_mutex_lock(&committer->mutex);
    committer->stopping = true;
    pthread_mutex_unlock(&committer->mutex);
    pthread_cond_signal(&committer->changed);
    pthread_join(committer->thread, NULL);
    committer_free(committer);
}

bool committer_commit(Committer *committer, const Statement *statements, size_t count,
                      Error *error) {
    QueuedCommit submission = {.statements = statements, .count = count, .error = error};
    wakeup_prepare(&submission.done);
    pthread_mutex_lock(&committer->mutex);
    *committer->end = &submission;
    committer->end = &submission.next;
    pthread_mutex_unlock(&committer->mutex);
    pthread_cond_signal(&committer->changed);
    wakeup_await(&submission.done);
    return submission.committed;
}
