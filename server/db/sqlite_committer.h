/* The one thread that writes to a SQLite file. It commits whatever has queued as one transaction,
 * so that many callers share a sync. It alone checkpoints, too: some releases of SQLite can corrupt
 * a file when one connection writes while another checkpoints. */
#ifndef BLINDPICK_DB_SQLITE_COMMITTER_H
#define BLINDPICK_DB_SQLITE_COMMITTER_H

#include "server/db/sqlite_connection.h"

typedef struct Committer Committer;

/* Turns on the write-ahead log. The connection is the committer's until it is stopped. */
Committer *committer_start(sqlite3 *connection, Error *error);
void committer_stop(Committer *committer); /* takes NULL */

/* Waits until the statements are on disk. */
bool committer_commit(Committer *committer, const Statement *statements, size_t count,
                      Error *error);

#endif
