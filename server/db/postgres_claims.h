/* What a daemon holds against other replicas, and loses to them if it hangs.
 *
 * A row lock lasts only as long as its transaction, and so takes up a connection. A claim stands in
 * for one during a computation: it is an advisory lock, and all of a daemon's are held by one
 * connection, the holder. Only who has a row's lock makes, checks or drops the claim on it. Claims
 * end with the holder, so they spare work and guarantee nothing.
 *
 * No time limit of the server's covers a client that stops in the middle of a message or a result.
 * So the holder and every change carry their daemon's badge, and a daemon whose changes take long,
 * whether they work or wait, keeps speaking on the holder. What it says ends the sessions of any
 * badge that has fallen silent. */
#ifndef BLINDPICK_DB_POSTGRES_CLAIMS_H
#define BLINDPICK_DB_POSTGRES_CLAIMS_H

#include "server/db/pool.h"
#include "server/db/postgres_connection.h"

#include <stdatomic.h>

typedef struct {
    char begin_change[160]; /* SQL that begins a transaction with the badge */
    atomic_size_t changes;  /* under way, paused or waiting; the caller keeps the count */
    /* private */
    const DbPool *opener; /* only its way of connecting is used */
    int32_t badge;
    pthread_mutex_t mutex;
    PGconn *holder; /* NULL until it is needed */
    double used_at;
    double renewed_at; /* or when there was last nothing to renew */
} Claims;

bool claims_start(Claims *claims, const DbPool *opener, Error *error);
void claims_stop(Claims *claims);

/* Speaks for the changes that take long, or closes a holder that none needs. */
void claims_tick(Claims *claims);

bool claim_make(Claims *claims, int64_t key);
void claim_drop(Claims *claims, int64_t key);

/* Whether anyone has claimed the key, asked on a connection of the caller's. */
bool claim_check(PGconn *connection, int64_t key, bool *claimed, Error *error);

#endif
