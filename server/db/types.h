/* The values, statements and kinds that db.h and the backends share. */
#ifndef BLINDPICK_DB_TYPES_H
#define BLINDPICK_DB_TYPES_H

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
    DB_MAX_VALUES = 8 /* parameters of a statement, and columns of a row */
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

/* What cannot be said in common SQL. */
typedef struct {
    const char *ordered_text; /* the column type of text that sorts by bytes */
    const char *list_tables;  /* a query for the name of each table */
    /* Follows "ALTER TABLE t ALTER column", so that no time goes into compressing that column. NULL
     * where the database does not compress. */
    const char *uncompressed;
    /* Follows "ALTER TABLE t", so that a table without a key can be updated while it is replicated.
     * NULL where nothing is needed. */
    const char *keyless;
} SqlDialect;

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

#endif
