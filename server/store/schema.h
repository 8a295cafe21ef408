/* The tables, and the stamp that says whose they are and in which format. */
#ifndef BLINDPICK_STORE_SCHEMA_H
#define BLINDPICK_STORE_SCHEMA_H

#include "server/db/db.h"

/* It covers the tables and the records in them. tests/fixtures keeps a database of each version. */
enum {
    FORMAT_VERSION = 3
};

/* Makes the tables in an empty database, and brings an older release's up to date. Refuses one that
 * is another program's, another role's or a newer release's. Takes a DB_SET_UP transaction. */
bool schema_install(Transaction *transaction, const SqlDialect *dialect, const char *role,
                    Error *error);

/* Refuses the same, and an empty database too. */
bool schema_verify(Transaction *transaction, const SqlDialect *dialect, const char *role,
                   int64_t *format, Error *error);

/* Copies every experiment and tombstone from a database of that format. Refuses a target that has
 * one. */
bool schema_copy_rows(Transaction *from, int64_t format, Transaction *to, Error *error);

/* A write that means nothing, to see whether writes work. */
bool schema_probe(Transaction *transaction, Error *error);

#endif
