/* SQLite writes each page of its write-ahead log with two system calls, and those cost more than
 * the sync. Here writes that follow on from one another are gathered into one.
 *
 * No one can tell: with `synchronous` at FULL or above, a commit syncs the log before any other
 * connection learns of it, and a sync, like every other use of the file, first writes what has been
 * gathered. */
#ifndef BLINDPICK_DB_SQLITE_GATHER_H
#define BLINDPICK_DB_SQLITE_GATHER_H

#include "common/base/error.h"

#include <sqlite3.h>

/* Call it once the log is open. It holds until the connection closes the log. */
bool gather_log_writes(sqlite3 *connection, Error *error);

#endif
