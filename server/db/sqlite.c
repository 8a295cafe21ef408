/* SQLite has one writer at a time, and a transaction may compute for seconds. So a DB_CHANGE holds
 * no connection: it borrows a reader for each query, and collects its writes for the committer. */
#include "common/base/array.h"
#include "common/base/memory.h"
#include "server/db/backend.h"
#include "server/db/pool.h"
#include "server/db/sqlite_committer.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/file.h>
#include <unistd.h>

typedef struct {
    Database base;
    char path[PATH_MAX];
    int lock; /* a descriptor of the file, or -1 */
    sqlite3 *writer;
    Committer *committer;
    DbPool readers;
} Sqlite;

typedef struct {
    Transaction base;
    TransactionKind kind;
    sqlite3 *connection; /* NULL for DB_CHANGE */
    Statement *writes;
    size_t write_count;
    size_t write_capacity;
} SqliteTransaction;

static void *open_reader(void *context, Error *error) {
    return sqlite_connect(((const Sqlite *)context)->path, DB_READ_ONLY, error);
}

static void close_reader(void *connection) {
    sqlite_disconnect(connection);
}

static void close_database(Database *db) {
    Sqlite *const sqlite = (Sqlite *)db;
    committer_stop(sqlite->committer);
    pool_stop(&sqlite->readers);
    sqlite_disconnect(sqlite->writer);
    /* Last, because closing any descriptor of a file drops the locks that SQLite has on it. */
    if (sqlite->lock >= 0) {
        close(sqlite->lock);
    }
    free(sqlite);
}

static bool serve(Database *db, Error *error) {
    Sqlite *const sqlite = (Sqlite *)db;
    sqlite->committer = committer_start(sqlite->writer, error);
    return sqlite->committer != NULL;
}

static void end(Transaction *base) {
    SqliteTransaction *const transaction = (SqliteTransaction *)base;
    if (transaction->connection != NULL) {
        const bool clean = sqlite_abandon(transaction->connection);
        if (transaction->kind == DB_SNAPSHOT) {
            pool_return(&((Sqlite *)base->db)->readers, transaction->connection, clean);
        }
    }
    free(transaction->writes);
    free(transaction);
}

static Transaction *begin(Database *db, TransactionKind kind, Error *error) {
    Sqlite *const sqlite = (Sqlite *)db;
    SqliteTransaction *const transaction = memory_new(1, sizeof *transaction, error);
    if (transaction == NULL) {
        return NULL;
    }
    transaction->base.db = db;
    transaction->kind = kind;
    bool ok = true;
    if (kind == DB_SNAPSHOT) {
        transaction->connection = pool_take(&sqlite->readers, error);
        ok = transaction->connection != NULL &&
             sqlite_run_sql(transaction->connection, "BEGIN", error);
    } else if (kind == DB_SET_UP) {
        transaction->connection = sqlite->writer;
        ok = sqlite_run_sql(transaction->connection, "BEGIN IMMEDIATE", error);
    }
    if (!ok) {
        end(&transaction->base);
        return NULL;
    }
    return &transaction->base;
}

static bool run_query(Transaction *base, const char *lock_key, const Statement *query,
                      RowVisitor visit, void *context, Error *error) {
    (void)lock_key; /* no other process writes */
    const SqliteTransaction *const transaction = (SqliteTransaction *)base;
    if (transaction->connection != NULL) {
        return sqlite_run(transaction->connection, query, visit, context, error);
    }
    DbPool *const readers = &((Sqlite *)base->db)->readers;
    sqlite3 *const reader = pool_take(readers, error);
    if (reader == NULL) {
        return false;
    }
    const bool ok = sqlite_run(reader, query, visit, context, error);
    pool_return(readers, reader, true);
    return ok;
}

static bool run_write(Transaction *base, const Statement *statement, Error *error) {
    SqliteTransaction *const transaction = (SqliteTransaction *)base;
    if (transaction->connection != NULL) {
        return sqlite_run(transaction->connection, statement, NULL, NULL, error);
    }
    if (!ARRAY_RESERVE(transaction->writes, transaction->write_capacity,
                       transaction->write_count + 1, error)) {
        return false;
    }
    transaction->writes[transaction->write_count++] = *statement;
    return true;
}

static bool commit(Transaction *base, Error *error) {
    const SqliteTransaction *const transaction = (SqliteTransaction *)base;
    if (transaction->connection != NULL) {
        return sqlite_run_sql(transaction->connection, "COMMIT", error);
    }
    return committer_commit(((Sqlite *)base->db)->committer, transaction->writes,
                            transaction->write_count, error);
}

static const Backend SQLITE = {
    .dialect = {.ordered_text = "TEXT",
                .list_tables = "SELECT name FROM sqlite_master WHERE type = 'table'"},
    .shared = false,
    .close = close_database,
    .serve = serve,
    .begin = begin,
    .query = run_query,
    .write = run_write,
    .commit = commit,
    .end = end,
};

static bool cannot_open(const char *path, Error *error) {
    return FAIL(error, ERROR_STORAGE, "cannot open %s: %m", path);
}

/* Creates the file for its owner's eyes only; SQLite gives its side files the same mode. */
static bool lock_file(Sqlite *sqlite, const char *path, Error *error) {
    sqlite->lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (sqlite->lock >= 0 && flock(sqlite->lock, LOCK_EX | LOCK_NB) == 0) {
        return true;
    }
    if (errno == EWOULDBLOCK) {
        return FAIL(error, ERROR_STORAGE,
                    "%s is in use by another daemon; replicas need PostgreSQL", path);
    }
    return cannot_open(path, error);
}

static bool open_file(Sqlite *sqlite, const char *path, DbAccess access, Error *error) {
    if (access == DB_READ_WRITE && !lock_file(sqlite, path, error)) {
        return false;
    }
    /* SQLite reads a meaning into names such as ":memory:", but into no absolute path. */
    if (realpath(path, sqlite->path) == NULL) {
        return cannot_open(path, error);
    }
    if (access == DB_READ_ONLY) {
        return true;
    }
    sqlite->writer = sqlite_connect(sqlite->path, DB_READ_WRITE, error);
    return sqlite->writer != NULL || FAIL_AT(error, "cannot open %s", path);
}

Database *sqlite_open(const char *path, DbAccess access, Error *error) {
    Sqlite *const sqlite = memory_new(1, sizeof *sqlite, error);
    if (sqlite == NULL) {
        return NULL;
    }
    sqlite->base.backend = &SQLITE;
    sqlite->lock = -1;
    sqlite->readers = (DbPool){.open = open_reader,
                               .close = close_reader,
                               .context = sqlite,
                               .limit = POOL_MOST_CONNECTIONS};
    pool_start(&sqlite->readers);
    if (!open_file(sqlite, path, access, error)) {
        close_database(&sqlite->base);
        return NULL;
    }
    return &sqlite->base;
}
