/* SQLite and PostgreSQL behind one interface, which knows no table. A statement is written once, in
 * the SQL that both take, with parameters $1 to $8.
 *
 * Trouble with the database is ERROR_STORAGE. No error quotes a parameter or a password. A Database
 * may be shared between threads; a Transaction belongs to one. */
#ifndef BLINDPICK_DB_DB_H
#define BLINDPICK_DB_DB_H

#include "server/db/types.h"

/* `location` is a SQLite path or a postgres:// URL. Opening changes nothing in the database. */
Database *db_open(const char *location, DbAccess access, Error *error);
void db_close(Database *db); /* takes NULL */

/* Ends the time for DB_SET_UP transactions, and starts that for DB_CHANGE. */
bool db_serve(Database *db, Error *error);

/* Call it several times a second while serving. It closes spare connections, keeps this
 * process's locks, and takes those of one that hangs. */
void db_tick(Database *db);

/* Whether other processes may write too. */
bool db_is_shared(const Database *db);

const SqlDialect *db_dialect(const Database *db);

Transaction *db_begin(Database *db, TransactionKind kind, Error *error);

bool db_query(Transaction *transaction, const Statement *query, RowVisitor visit, void *context,
              Error *error);

/* Like db_query, for the one row called `key`, of integers only. Until the transaction ends, other
 * processes that ask for that row wait, whether or not it exists. */
bool db_query_locking(Transaction *transaction, const char *key, const Statement *query,
                      RowVisitor visit, void *context, Error *error);

/* Gives back the connection of a DB_CHANGE that has locked a row and written nothing, and keeps
 * other processes from that row all the same. After true, the next call must end the transaction or
 * be db_query_locking for that row again. If the database has had trouble, it may have changed. */
bool db_pause(Transaction *transaction);

bool db_write(Transaction *transaction, const Statement *statement, Error *error);

/* Both free the transaction. After a commit, true means on disk; false leaves open whether all of
 * it or none of it is. */
bool db_commit(Transaction *transaction, Error *error);
void db_rollback(Transaction *transaction); /* takes NULL */

/* Commits if `ok`, and otherwise rolls back and fails with the error that is already there. */
bool db_finish(Transaction *transaction, bool ok, Error *error);

#endif
