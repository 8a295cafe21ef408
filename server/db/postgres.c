/* A transaction has a pooled connection to itself, and PostgreSQL does the coordinating. */
#include "common/base/buffer.h"
#include "common/base/clock.h"
#include "common/base/memory.h"
#include "server/db/backend.h"
#include "server/db/postgres_claims.h"

#include <xxhash.h>

enum {
    /* With the one for claims, two replicas fit in PgBouncer's default pool of 20. */
    CONNECTIONS = 8,
    CLAIM_PATIENCE_SECONDS = 30, /* like lock_timeout */
    CLAIM_POLL_NANOSECONDS = 10000000
};

typedef struct {
    Database base;
    Buffer url;
    PostgresTarget target;
    bool opened; /* from then on, errors go to callers who should not learn about the server */
    DbPool pool;
    Claims claims;
} Postgres;

typedef struct {
    Transaction base;
    TransactionKind kind;
    PGconn *connection; /* NULL while it is paused, or waits for a claim to end */
    int64_t locked_key;
    bool has_claim;
} PostgresTransaction;

static void *open_connection(void *context, Error *error) {
    Postgres *const postgres = context;
    return postgres_connect(&postgres->target, !postgres->opened, error);
}

static void close_connection(void *connection) {
    PQfinish(connection);
}

static void close_database(Database *db) {
    Postgres *const postgres = (Postgres *)db;
    claims_stop(&postgres->claims);
    pool_stop(&postgres->pool);
    buffer_free(&postgres->url);
    free(postgres);
}

static void tick(Database *db) {
    Postgres *const postgres = (Postgres *)db;
    pool_shrink(&postgres->pool);
    claims_tick(&postgres->claims);
}

static void give_back(PostgresTransaction *transaction) {
    PGconn *const connection = transaction->connection;
    if (connection == NULL) {
        return;
    }
    /* After an error it is not kept: the server may be one that no longer takes writes. */
    const PGTransactionStatusType status = PQtransactionStatus(connection);
    Error unused;
    const bool reusable =
        status == PQTRANS_IDLE ||
        (status == PQTRANS_INTRANS && postgres_run_brief(connection, "ROLLBACK", &unused));
    pool_return(&((Postgres *)transaction->base.db)->pool, connection, reusable);
    transaction->connection = NULL;
}

static void drop_claim(PostgresTransaction *transaction) {
    if (transaction->has_claim) {
        claim_drop(&((Postgres *)transaction->base.db)->claims, transaction->locked_key);
        transaction->has_claim = false;
    }
}

static void end(Transaction *base) {
    PostgresTransaction *const transaction = (PostgresTransaction *)base;
    drop_claim(transaction);
    give_back(transaction);
    ((Postgres *)base->db)->claims.changes -= transaction->kind == DB_CHANGE;
    free(transaction);
}

/* When the server has restarted or stepped down, every kept connection is of no use. So after one
 * fails, all go, and a new one gets the second and last try. */
static bool start(PostgresTransaction *transaction, Error *error) {
    Postgres *const postgres = (Postgres *)transaction->base.db;
    const char *const beginnings[] = {
        [DB_SNAPSHOT] = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
        [DB_CHANGE] = postgres->claims.begin_change,
        [DB_SET_UP] = "BEGIN ISOLATION LEVEL READ COMMITTED",
    };
    const char *const sql = beginnings[transaction->kind];
    Error failure;
    for (int attempt = 0; attempt < 2; attempt++) {
        PGconn *const connection = pool_take(&postgres->pool, &failure);
        if (connection == NULL) {
            break;
        }
        if (postgres_run_fit(connection, postgres->target.access, sql, &failure)) {
            transaction->connection = connection;
            return true;
        }
        pool_return(&postgres->pool, connection, false);
        pool_close_idle(&postgres->pool);
    }
    *error = failure;
    return false;
}

static int64_t key_of(const char *name) {
    return (int64_t)XXH3_64bits(name, strlen(name));
}

/* Locks a name, for which no row need exist, until the transaction ends. */
static bool lock_name(PGconn *connection, const char *name, Error *error) {
    const Statement lock = {
        .sql = "SELECT pg_advisory_xact_lock($1 # hashtext(coalesce(current_schema(), '')))",
        .parameters = {db_integer(key_of(name))}};
    return postgres_run(connection, &lock, NULL, NULL, error);
}

static Transaction *begin(Database *db, TransactionKind kind, Error *error) {
    PostgresTransaction *const transaction = memory_new(1, sizeof *transaction, error);
    if (transaction == NULL) {
        return NULL;
    }
    transaction->base.db = db;
    transaction->kind = kind;
    ((Postgres *)db)->claims.changes += kind == DB_CHANGE;
    if (!start(transaction, error) ||
        (kind == DB_SET_UP && !lock_name(transaction->connection, "", error))) {
        end(&transaction->base);
        return NULL;
    }
    return &transaction->base;
}

typedef struct {
    bool found;
    Value row[DB_MAX_VALUES];
} HeldRow;

static bool hold_row(void *context, const Value *row, Error *error) {
    (void)error;
    HeldRow *const held = context;
    held->found = true;
    memcpy(held->row, row, sizeof held->row);
    return true;
}

/* An absent row cannot be locked, so its name is. Whoever held that may have made the row. */
static bool lock_row(PGconn *connection, const char *key, const Statement *locking, HeldRow *held,
                     Error *error) {
    held->found = false;
    return postgres_run(connection, locking, hold_row, held, error) &&
           (held->found || (lock_name(connection, key, error) &&
                            postgres_run(connection, locking, hold_row, held, error)));
}

/* Another replica's claim is waited for without a connection. */
static bool lock_unclaimed(PostgresTransaction *transaction, const char *key,
                           const Statement *locking, HeldRow *held, Error *error) {
    const double deadline = clock_seconds() + CLAIM_PATIENCE_SECONDS;
    transaction->locked_key = key_of(key);
    do {
        bool claimed = false;
        if ((transaction->connection == NULL && !start(transaction, error)) ||
            !lock_row(transaction->connection, key, locking, held, error) ||
            !(transaction->has_claim ||
              claim_check(transaction->connection, transaction->locked_key, &claimed, error))) {
            return false;
        }
        if (!claimed) {
            drop_claim(transaction);
            return true;
        }
        give_back(transaction);
        nanosleep(&(struct timespec){.tv_nsec = CLAIM_POLL_NANOSECONDS}, NULL);
    } while (clock_seconds() < deadline);
    return FAIL(error, ERROR_STORAGE,
                "PostgreSQL: another replica has held this experiment for too long");
}

static bool run_query(Transaction *base, const char *lock_key, const Statement *query,
                      RowVisitor visit, void *context, Error *error) {
    PostgresTransaction *const transaction = (PostgresTransaction *)base;
    if (lock_key == NULL) {
        return postgres_run(transaction->connection, query, visit, context, error);
    }
    Buffer sql = {0};
    buffer_printf(&sql, "%s FOR UPDATE", query->sql);
    Statement locking = *query;
    locking.sql = sql.data;
    HeldRow held = {0};
    const bool ok =
        buffer_ok(&sql, error) && lock_unclaimed(transaction, lock_key, &locking, &held, error);
    buffer_free(&sql);
    return ok && (!held.found || visit(context, held.row, error));
}

static bool pause_transaction(Transaction *base) {
    PostgresTransaction *const transaction = (PostgresTransaction *)base;
    transaction->has_claim = claim_make(&((Postgres *)base->db)->claims, transaction->locked_key);
    if (transaction->has_claim) {
        give_back(transaction);
    }
    return transaction->has_claim;
}

static bool run_write(Transaction *base, const Statement *statement, Error *error) {
    return run_query(base, NULL, statement, NULL, NULL, error);
}

static bool commit(Transaction *base, Error *error) {
    return postgres_commit(((PostgresTransaction *)base)->connection, error);
}

static const Backend POSTGRES = {
    .dialect = {.ordered_text = "TEXT COLLATE \"C\"",
                .list_tables =
                    "SELECT tablename FROM pg_tables WHERE schemaname = current_schema()",
                .uncompressed = "SET STORAGE EXTERNAL",
                .keyless = "REPLICA IDENTITY FULL"},
    .shared = true,
    .close = close_database,
    .tick = tick,
    .begin = begin,
    .query = run_query,
    .pause = pause_transaction,
    .write = run_write,
    .commit = commit,
    .end = end,
};

Database *postgres_open(const char *url, DbAccess access, Error *error) {
    Postgres *const postgres =
        postgres_check_url(url, error) ? memory_new(1, sizeof *postgres, error) : NULL;
    if (postgres == NULL) {
        return NULL;
    }
    postgres->base.backend = &POSTGRES;
    postgres->pool = (DbPool){.open = open_connection,
                              .close = close_connection,
                              .context = postgres,
                              .limit = CONNECTIONS};
    pool_start(&postgres->pool);
    buffer_add_string(&postgres->url, url);
    postgres->target =
        (PostgresTarget){postgres->url.data, access, .mutex = PTHREAD_MUTEX_INITIALIZER};
    const bool ok =
        claims_start(&postgres->claims, &postgres->pool, error) && buffer_ok(&postgres->url, error);
    PGconn *const first = ok ? pool_take(&postgres->pool, error) : NULL;
    if (first == NULL) {
        close_database(&postgres->base);
        return NULL;
    }
    pool_return(&postgres->pool, first, true);
    postgres->opened = true;
    return &postgres->base;
}
