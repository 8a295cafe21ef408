/* The tables, and the stamp that says whose they are and in which format. */
#ifndef BLINDPICK_STORE_SCHEMA_H
#define BLINDPICK_STORE_SCHEMA_H

#include "server/db/db.h"

/* It covers the tables and the records in them. tests/fixtures keeps a database of each version. */
enum {
    FORMAT_VERSION = 1
};

/* Makes the tables in an empty database. Refuses one that is another program's, another role's or a
 * newer release's. Takes a DB_SET_UP transaction. */
bool schema_install(Transaction *transaction, const SqlDialect *dialect, const char *role,
                    Error *error);

/* Refuses the same, and an empty database too. */
bool schema_verify(Transaction *transaction, const SqlDialect *dialect, const char *role,
                   Error *error);

/* Copies every experiment. Refuses a target that has one. */
bool schema_copy_rows(Transaction *from, Transaction *to, Error *error);

/* A write that means nothing, to see whether writes work. */
bool schema_probe(Transaction *transaction, Error *error);

#endif
