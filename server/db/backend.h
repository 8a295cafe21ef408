/* What each kind of database provides. db.h has the contracts. */
#ifndef BLINDPICK_DB_BACKEND_H
#define BLINDPICK_DB_BACKEND_H

#include "server/db/types.h"

typedef struct {
    SqlDialect dialect;
    bool shared;
    void (*close)(Database *db);
    bool (*serve)(Database *db, Error *error);
    void (*tick)(Database *db); /* may be NULL */
    Transaction *(*begin)(Database *db, TransactionKind kind, Error *error);
    /* `lock_key` is NULL for a plain query. */
    bool (*query)(Transaction *transaction, const char *lock_key, const Statement *query,
                  RowVisitor visit, void *context, Error *error);
    bool (*pause)(Transaction *transaction); /* NULL where a DB_CHANGE holds no connection */
    bool (*write)(Transaction *transaction, const Statement *statement, Error *error);
    bool (*commit)(Transaction *transaction, Error *error);
    /* Rolls back whatever is not committed, and frees the transaction. */
    void (*end)(Transaction *transaction);
} Backend;

/* Each is the first member of the backend's own struct. */
struct Database {
    const Backend *backend;
};

struct Transaction {
    Database *db;
};

Database *sqlite_open(const char *path, DbAccess access, Error *error);
Database *postgres_open(const char *url, DbAccess access, Error *error);

#endif
