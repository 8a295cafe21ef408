/* A row lock lasts only as long as its transaction, and so takes up a connection. A claim stands in
 * for one during a computation: it is an advisory lock, and all of a daemon's are held by one
 * connection. Only the holder of a row's lock makes, checks or drops the claim on it.
 *
 * Claims end with that connection, which the server closes if the daemon falls silent. So they
 * spare work and guarantee nothing. */
#ifndef BLINDPICK_DB_POSTGRES_CLAIMS_H
#define BLINDPICK_DB_POSTGRES_CLAIMS_H

#include "server/db/pool.h"
#include "server/db/postgres_connection.h"

typedef struct {
    const DbPool *opener; /* only its way of connecting is used */
    pthread_mutex_t mutex;
    PGconn *holder; /* NULL until it is needed */
    size_t count;   /* made and not dropped, whether or not they have lapsed */
    double used_at;
} Claims;

void claims_start(Claims *claims, const DbPool *opener);
void claims_stop(Claims *claims);

/* Renews the claims, or closes a connection that has none. */
void claims_tick(Claims *claims);

bool claim_make(Claims *claims, int64_t key);
void claim_drop(Claims *claims, int64_t key);

/* Whether anyone has claimed the key, asked on a connection of the caller's. */
bool claim_check(PGconn *connection, int64_t key, bool *claimed, Error *error);

#endif
