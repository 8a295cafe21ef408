#include "server/db/db.h"

#include "server/db/backend.h"

static bool starts_with(const char *string, const char *prefix) {
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

Database *db_open(const char *location, DbAccess access, Error *error) {
    if (starts_with(location, "postgres://") || starts_with(location, "postgresql://")) {
        return postgres_open(location, access, error);
    }
    /* Errors about a file quote its path, and these may hold a password. */
    if (strstr(location, "://") != NULL || strstr(location, "password=") != NULL) {
        error_set(error, ERROR_INVALID, "a database is a file's path or a postgres:// URL");
        return NULL;
    }
    return sqlite_open(location, access, error);
}

void db_close(Database *db) {
    if (db != NULL) {
        db->backend->close(db);
    }
}

bool db_serve(Database *db, Error *error) {
    return db->backend->serve == NULL || db->backend->serve(db, error);
}

void db_tick(Database *db) {
    if (db->backend->tick != NULL) {
        db->backend->tick(db);
    }
}

bool db_is_shared(const Database *db) {
    return db->backend->shared;
}

const SqlDialect *db_dialect(const Database *db) {
    return &db->backend->dialect;
}

Transaction *db_begin(Database *db, TransactionKind kind, Error *error) {
    return db->backend->begin(db, kind, error);
}

bool db_query(Transaction *transaction, const Statement *query, RowVisitor visit, void *context,
              Error *error) {
    return db_query_locking(transaction, NULL, query, visit, context, error);
}

bool db_query_locking(Transaction *transaction, const char *key, const Statement *query,
                      RowVisitor visit, void *context, Error *error) {
    return transaction->db->backend->query(transaction, key, query, visit, context, error);
}

bool db_pause(Transaction *transaction) {
    const Backend *const backend = transaction->db->backend;
    return backend->pause != NULL && backend->pause(transaction);
}

bool db_write(Transaction *transaction, const Statement *statement, Error *error) {
    return transaction->db->backend->write(transaction, statement, error);
}

bool db_commit(Transaction *transaction, Error *error) {
    const Backend *const backend = transaction->db->backend;
    const bool committed = backend->commit(transaction, error);
    backend->end(transaction);
    return committed;
}

void db_rollback(Transaction *transaction) {
    if (transaction != NULL) {
        transaction->db->backend->end(transaction);
    }
}

bool db_finish(Transaction *transaction, bool ok, Error *error) {
    if (ok) {
        return db_commit(transaction, error);
    }
    db_rollback(transaction);
    return false;
}
