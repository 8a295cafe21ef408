#include "server/db/postgres_claims.h"

#include "common/base/clock.h"
#include "common/base/random.h"

#include <inttypes.h>
#include <stdio.h>

#define SCHEMA_KEY "hashtext(coalesce(current_schema(), ''))"
/* Unlike the lock on an absent row's name, which has the same key. */
#define SCHEMA_MASK "(~" SCHEMA_KEY ")"

static const double RENEWAL_SECONDS = 2;

/* The silence is well within the time for which a replica waits for a lock. A session that does not
 * wait for its client is spared: it may be waiting for a standby to take its commit. */
static const char END_SILENT_SESSIONS[] =
    "SELECT pg_terminate_backend(pid) FROM ("
    "SELECT pid, wait_event_type, max(query_start) OVER (PARTITION BY objid) AS last_heard"
    " FROM pg_locks JOIN pg_stat_activity USING (pid)"
    " WHERE locktype = 'advisory' AND objsubid = 2 AND classid = " SCHEMA_KEY "::oid"
    " AND datname = current_database() AND usename = current_user) AS badged"
    " WHERE wait_event_type = 'Client' AND last_heard < now() - interval '10 s'";

bool claims_start(Claims *claims, const DbPool *opener, Error *error) {
    *claims = (Claims){
        .opener = opener, .mutex = PTHREAD_MUTEX_INITIALIZER, .renewed_at = clock_seconds()};
    const bool ok = random_entropy(&claims->badge, sizeof claims->badge, error);
    snprintf(claims->begin_change, sizeof claims->begin_change,
             "BEGIN ISOLATION LEVEL READ COMMITTED;"
             "SELECT pg_advisory_xact_lock_shared(" SCHEMA_KEY ", %" PRId32 ")",
             claims->badge);
    return ok;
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

static void open_holder(Claims *claims) {
    if (claims->holder == NULL) {
        Error unused;
        claims->holder = claims->opener->open(claims->opener->context, &unused);
        char sql[160];
        snprintf(sql, sizeof sql, "SELECT pg_advisory_lock_shared(" SCHEMA_KEY ", %" PRId32 ")",
                 claims->badge);
        run(claims, sql);
    }
}

void claims_tick(Claims *claims) {
    if (pthread_mutex_trylock(&claims->mutex) != 0) {
        return;
    }
    const double now = clock_seconds();
    if (claims->changes == 0) {
        claims->renewed_at = now;
        if (claims->used_at + RENEWAL_SECONDS < now) {
            claims_stop(claims);
        }
    } else if (claims->renewed_at + RENEWAL_SECONDS < now) {
        open_holder(claims);
        run(claims, END_SILENT_SESSIONS);
        claims->renewed_at = clock_seconds();
    }
    pthread_mutex_unlock(&claims->mutex);
}

bool claim_make(Claims *claims, int64_t key) {
    pthread_mutex_lock(&claims->mutex);
    open_holder(claims);
    const bool ok = call(claims, "pg_advisory_lock", key);
    pthread_mutex_unlock(&claims->mutex);
    return ok;
}

void claim_drop(Claims *claims, int64_t key) {
    pthread_mutex_lock(&claims->mutex);
    call(claims, "pg_advisory_unlock", key);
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
