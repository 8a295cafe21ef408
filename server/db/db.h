/* SQLite and PostgreSQL behind one interface, which knows no table. A statement is written once, in
 * the SQL that both take, with parameters $1 to $6.
 *
 * Trouble with the database is ERROR_STORAGE. No error quotes a parameter or a password. A Database
 * may be shared between threads; a Transaction belongs to one. */
#ifndef BLINDPICK_DB_DB_H
#define BLINDPICK_DB_DB_H

#include "common/base/error.h"
#include "common/base/text.h"

#include <stdint.h>

typedef struct Database Database;
typedef struct Transaction Transaction;

typedef enum {
    VALUE_NONE,
    VALUE_INTEGER, /* BIGINT */
    VALUE_TEXT,
    VALUE_BYTES /* BYTEA */
} ValueKind;

typedef struct {
    ValueKind kind;
    int64_t integer;
    Text bytes; /* borrowed */
} Value;

static inline Value db_integer(int64_t integer) {
    return (Value){.kind = VALUE_INTEGER, .integer = integer};
}

static inline Value db_text(const char *string) {
    return (Value){.kind = VALUE_TEXT, .bytes = text_of(string)};
}

static inline Value db_bytes(Text bytes) {
    return (Value){.kind = VALUE_BYTES, .bytes = bytes};
}

enum {
    DB_MAX_VALUES = 6 /* parameters of a statement, and columns of a row */
};

typedef struct {
    const char *sql;
    Value parameters[DB_MAX_VALUES];
    /* What this statement deletes should leave the files too. Only SQLite can promise that. */
    bool erases;
} Statement;

/* `row` has DB_MAX_VALUES values, valid during the call; those past the last column are NONE. */
typedef bool (*RowVisitor)(void *context, const Value *row, Error *error);

typedef enum {
    DB_READ_ONLY, /* of a database that exists, and that a daemon may be serving */
    DB_READ_WRITE /* creates a missing SQLite file, and refuses one that another process writes */
} DbAccess;

/* `location` is a SQLite path or a postgres:// URL. Opening changes nothing in the database. */
Database *db_open(const char *location, DbAccess access, Error *error);
void db_close(Database *db); /* takes NULL */

/* Ends the time for DB_SET_UP transactions, and starts that for DB_CHANGE. */
bool db_serve(Database *db, Error *error);

/* Whether other processes may write too. */
bool db_is_shared(const Database *db);

/* What cannot be said in common SQL. */
typedef struct {
    const char *ordered_text; /* the column type of text that sorts by bytes */
    const char *list_tables;  /* a query for the name of each table */
    /* Follows "ALTER TABLE t ALTER column", so that no time goes into compressing that column. NULL
     * where the database does not compress. */
    const char *uncompressed;
} SqlDialect;

const SqlDialect *db_dialect(const Database *db);

typedef enum {
    /* Reads the database as of one moment. */
    DB_SNAPSHOT,
    /* Reads what is committed. Its writes may be put off until the commit, so it cannot count on
     * reading them, and their statements' text and parameters must last until then. Threads of one
     * process must see to it themselves that they do not change the same rows at once. */
    DB_CHANGE,
    /* Writes at once, any amount, and excludes others of its kind. */
    DB_SET_UP
} TransactionKind;

Transaction *db_begin(Database *db, TransactionKind kind, Error *error);

bool db_query(Transaction *transaction, const Statement *query, RowVisitor visit, void *context,
              Error *error);

/* Like db_query, for the one row called `key`. Until the transaction ends, other processes that ask
 * for that row wait, whether or not it exists. */
bool db_query_locking(Transaction *transaction, const char *key, const Statement *query,
                      RowVisitor visit, void *context, Error *error);

bool db_write(Transaction *transaction, const Statement *statement, Error *error);

/* Both free the transaction. After a commit, true means on disk; false leaves open whether all of
 * it or none of it is. */
bool db_commit(Transaction *transaction, Error *error);
void db_rollback(Transaction *transaction); /* takes NULL */

/* Commits if `ok`, and otherwise rolls back and fails with the error that is already there. */
bool db_finish(Transaction *transaction, bool ok, Error *error);

#endif
