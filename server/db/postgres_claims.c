#include "server/db/postgres_claims.h"

#include "common/base/clock.h"

#include <inttypes.h>
#include <stdio.h>

/* Unlike the lock on an absent row's name, which has the same key. */
#define SCHEMA_MASK "(~hashtext(coalesce(current_schema(), '')))"

static const double RENEWAL_SECONDS = 2;

/* Well within the time for which another replica waits. PostgreSQL has it since release 14. */
static const char LEASE[] =
    "SELECT set_config(name, '10s', false) FROM pg_settings WHERE name = 'idle_session_timeout'";

void claims_start(Claims *claims, const DbPool *opener) {
    *claims = (Claims){.opener = opener, .mutex = PTHREAD_MUTEX_INITIALIZER};
}

void claims_stop(Claims *claims) {
    PQfinish(claims->holder);
    claims->holder = NULL;
}

/* With the mutex held. A holder that fails is closed, so that no claim outlives its purpose. */
static bool run(Claims *claims, const char *sql) {
    Error unused;
    if (claims->holder != NULL && !postgres_run_fit(claims->holder, DB_READ_WRITE, sql, &unused)) {
        claims_stop(claims);
    }
    claims->used_at = clock_seconds();
    return claims->holder != NULL;
}

static bool call(Claims *claims, const char *function, int64_t key) {
    char sql[160];
    snprintf(sql, sizeof sql, "SELECT %s('%" PRId64 "'::bigint # " SCHEMA_MASK ")", function, key);
    return run(claims, sql);
}

void claims_tick(Claims *claims) {
    if (pthread_mutex_trylock(&claims->mutex) != 0) {
        return;
    }
    const bool is_due = claims->used_at + RENEWAL_SECONDS < clock_seconds();
    if (is_due && claims->count > 0) {
        run(claims, "");
    } else if (is_due) {
        claims_stop(claims);
    }
    pthread_mutex_unlock(&claims->mutex);
}

bool claim_make(Claims *claims, int64_t key) {
    pthread_mutex_lock(&claims->mutex);
    if (claims->holder == NULL) {
        Error unused;
        claims->holder = claims->opener->open(claims->opener->context, &unused);
        run(claims, LEASE);
    }
    const bool ok = call(claims, "pg_advisory_lock", key);
    claims->count += ok;
    pthread_mutex_unlock(&claims->mutex);
    return ok;
}

void claim_drop(Claims *claims, int64_t key) {
    pthread_mutex_lock(&claims->mutex);
    call(claims, "pg_advisory_unlock", key);
    claims->count--;
    pthread_mutex_unlock(&claims->mutex);
}

static bool note_claimed(void *claimed, const Value *row, Error *error) {
    (void)row, (void)error;
    *(bool *)claimed = true;
    return true;
}

bool claim_check(PGconn *connection, int64_t key, bool *claimed, Error *error) {
    const Statement probe = {
        .sql = "SELECT 1 WHERE CASE WHEN pg_try_advisory_lock($1 # " SCHEMA_MASK ")"
               " THEN NOT pg_advisory_unlock($1 # " SCHEMA_MASK ") ELSE true END",
        .parameters = {db_integer(key)}};
    *claimed = false;
    return postgres_run(connection, &probe, note_claimed, claimed, error);
}
