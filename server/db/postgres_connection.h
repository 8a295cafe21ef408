/* One connection to PostgreSQL, for one thread at a time. No call waits without bound. */
#ifndef BLINDPICK_DB_POSTGRES_CONNECTION_H
#define BLINDPICK_DB_POSTGRES_CONNECTION_H

#include "server/db/types.h"

#include <libpq-fe.h>
#include <pthread.h>

/* Refuses a URL that libpq's messages might quote a password from. */
bool postgres_check_url(const char *url, Error *error);

/* Where a URL's connections go. Set the first three members, and the rest to zero. */
typedef struct {
    const char *url;
    DbAccess access;
    pthread_mutex_t mutex;
    /* Of several hosts, the last that served is tried first, so a dead one is waited for once. */
    struct HostAndPort {
        char host[256];
        char port[8];
    } last;
} PostgresTarget;

/* With `explain`, an error has libpq's own message, which names hosts and users. For DB_READ_WRITE
 * it passes over the URL's read-only servers. */
PGconn *postgres_connect(PostgresTarget *target, bool explain, Error *error);

bool postgres_commit(PGconn *connection, Error *error);

/* Rows are visited as they arrive. `visit` may be NULL. */
bool postgres_run(PGconn *connection, const Statement *statement, RowVisitor visit, void *context,
                  Error *error);

/* For SQL that gives the server no work, so that a short silence means that it is gone. */
bool postgres_run_brief(PGconn *connection, const char *sql, Error *error);

/* Likewise, and for DB_READ_WRITE it fails if the server is read-only, as it can become under a
 * connection. */
bool postgres_run_fit(PGconn *connection, DbAccess access, const char *sql, Error *error);

#endif
