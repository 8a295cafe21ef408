#include "server/db/postgres_connection.h"

#include <endian.h>
#include <errno.h>
#include <poll.h>
#include <stdio.h>

enum {
    BRIEF_SILENCE_SECONDS = 5,
    SILENCE_SECONDS = 60, /* longer than lock_timeout */
    BINARY = 1,
    /* from pg_type, which no client header has */
    BYTEA_OID = 17,
    BIGINT_OID = 20,
    TEXT_OID = 25
};

/* The keepalives and the idle limit end what is left by a daemon that no replica waits for. A
 * setting of synchronous_commit that is stronger than "off" is the administrator's to keep. A
 * role's own time limits would cut short a copy or a large load; the waits here have theirs. */
static const char SESSION_SETTINGS[] =
    "SET lock_timeout = '30s'; SET client_min_messages = warning;"
    "SELECT set_config(name, '0', false) FROM pg_settings"
    " WHERE name IN ('statement_timeout', 'transaction_timeout', 'idle_session_timeout');"
    "SET idle_in_transaction_session_timeout = '10min';"
    "SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3;"
    "SELECT set_config('synchronous_commit', 'on', false)"
    " WHERE current_setting('synchronous_commit') = 'off'";

/* By the start of the SQLSTATE. The server's own message may quote data. */
static const struct {
    const char *state;
    const char *cause;
} CAUSES[] = {
    {"25006", "the database is read-only"},
    {"3F", "the schema does not exist, or this user may not use it"},
    {"42501", "permission denied"},
    {"53100", "the disk is full"},
    {"53", "the server is short of resources"},
    {"55P03", "another replica has held this experiment for too long"},
    {"57", "the server is stopping, or cancelled the statement"},
    {"58", "disk I/O error"},
    {"", "a statement failed"},
};

static bool lost(Error *error) {
    return FAIL(error, ERROR_STORAGE, "PostgreSQL: the connection was lost or timed out");
}

static bool refused(const PGresult *result, Error *error) {
    const char *const state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    if (state == NULL) {
        return lost(error);
    }
    size_t i = 0;
    while (strncmp(state, CAUSES[i].state, strlen(CAUSES[i].state)) != 0) {
        i++;
    }
    return FAIL(error, ERROR_STORAGE, "PostgreSQL: %s (SQLSTATE %s)", CAUSES[i].cause, state);
}

/* Sends and receives until PQgetResult would not block. */
static bool await_result(PGconn *connection, int silence_seconds) {
    for (;;) {
        const int unsent = PQflush(connection);
        if (unsent < 0) {
            return false;
        }
        if (!PQisBusy(connection)) {
            return true;
        }
        struct pollfd socket = {.fd = PQsocket(connection),
                                .events = unsent ? POLLIN | POLLOUT : POLLIN};
        const int ready = poll(&socket, 1, silence_seconds * 1000);
        if (ready == 0 || (ready < 0 && errno != EINTR) || !PQconsumeInput(connection)) {
            return false;
        }
    }
}

static Value column_value(const PGresult *result, int column) {
    const Text bytes = {PQgetvalue(result, 0, column), (size_t)PQgetlength(result, 0, column)};
    const Oid type = PQftype(result, column);
    uint64_t big_endian = 0;
    if (type == BIGINT_OID && bytes.size == sizeof big_endian) {
        memcpy(&big_endian, bytes.data, sizeof big_endian);
        return db_integer((int64_t)be64toh(big_endian));
    }
    return (Value){.kind = type == BYTEA_OID ? VALUE_BYTES : VALUE_TEXT, .bytes = bytes};
}

static bool take_result(const PGresult *result, RowVisitor visit, void *context, Error *error) {
    const ExecStatusType status = PQresultStatus(result);
    if (status != PGRES_SINGLE_TUPLE) {
        return status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK || refused(result, error);
    }
    Value row[DB_MAX_VALUES] = {0};
    for (int i = 0; i < PQnfields(result) && i < DB_MAX_VALUES; i++) {
        row[i] = column_value(result, i);
    }
    return visit == NULL || visit(context, row, error);
}

/* Reads to the end even after a failure, so that the connection can be used again. */
static bool take_results(PGconn *connection, int silence_seconds, RowVisitor visit, void *context,
                         Error *error) {
    bool ok = true;
    while (await_result(connection, silence_seconds)) {
        PGresult *const result = PQgetResult(connection);
        if (result == NULL) {
            return ok;
        }
        ok = ok && take_result(result, visit, context, error);
        PQclear(result);
    }
    return ok && lost(error);
}

static bool send_statement(PGconn *connection, const Statement *statement) {
    static const Oid TYPES[] = {
        [VALUE_INTEGER] = BIGINT_OID, [VALUE_TEXT] = TEXT_OID, [VALUE_BYTES] = BYTEA_OID};
    Oid types[DB_MAX_VALUES] = {0};
    uint64_t big_endian[DB_MAX_VALUES] = {0};
    const char *values[DB_MAX_VALUES] = {0};
    int sizes[DB_MAX_VALUES] = {0};
    int formats[DB_MAX_VALUES] = {0};
    int count = 0;
    for (; count < DB_MAX_VALUES && statement->parameters[count].kind != VALUE_NONE; count++) {
        const Value *const value = &statement->parameters[count];
        const bool is_integer = value->kind == VALUE_INTEGER;
        big_endian[count] = htobe64((uint64_t)value->integer);
        types[count] = TYPES[value->kind];
        values[count] = is_integer ? (const char *)&big_endian[count] : value->bytes.data;
        sizes[count] = (int)(is_integer ? sizeof *big_endian : value->bytes.size);
        formats[count] = BINARY;
    }
    return PQsendQueryParams(connection, statement->sql, count, types, values, sizes, formats,
                             BINARY) &&
           PQsetSingleRowMode(connection);
}

bool postgres_run(PGconn *connection, const Statement *statement, RowVisitor visit, void *context,
                  Error *error) {
    return send_statement(connection, statement)
               ? take_results(connection, SILENCE_SECONDS, visit, context, error)
               : lost(error);
}

bool postgres_run_brief(PGconn *connection, const char *sql, Error *error) {
    return PQsendQuery(connection, sql)
               ? take_results(connection, BRIEF_SILENCE_SECONDS, NULL, NULL, error)
               : lost(error);
}

bool postgres_check_url(const char *url, Error *error) {
    /* With a bare @ or / in a password, libpq takes part of it for the host or the port. */
    const char *const authority = strstr(url, "://") + strlen("://");
    const char *const last_at = strrchr(authority, '@');
    PQconninfoOption *const options = PQconninfoParse(url, NULL);
    const bool ok = options != NULL && (last_at == NULL || last_at == strpbrk(authority, "@/"));
    PQconninfoFree(options);
    return ok || FAIL(error, ERROR_INVALID,
                      "the PostgreSQL URL is malformed or has an unknown parameter; in a user name "
                      "or password, write @ as %%40, / as %%2F and %% as %%25");
}

static void note_warning(void *warned, const PGresult *notice) {
    const char *const severity = PQresultErrorField(notice, PG_DIAG_SEVERITY_NONLOCALIZED);
    if (warned != NULL && severity != NULL && strcmp(severity, "WARNING") == 0) {
        *(bool *)warned = true;
    }
}

bool postgres_commit(PGconn *connection, Error *error) {
    /* After a failed statement, COMMIT would roll back and report success. */
    if (PQtransactionStatus(connection) != PQTRANS_INTRANS) {
        return FAIL(error, ERROR_STORAGE, "PostgreSQL: the transaction was cut short");
    }
    /* A wait for a synchronous standby that is cancelled ends in success too, with a warning. */
    bool warned = false;
    PQsetNoticeReceiver(connection, note_warning, &warned);
    const bool ok = postgres_run(connection, &(Statement){.sql = "COMMIT"}, NULL, NULL, error);
    PQsetNoticeReceiver(connection, note_warning, NULL);
    return ok &&
           (!warned ||
            FAIL(error, ERROR_STORAGE,
                 "PostgreSQL: the commit was not confirmed, and may have reached no standby"));
}

static bool refuse_read_only(void *context, const Value *row, Error *error) {
    (void)context;
    return !text_equal(row[0].bytes, text_of("read-only")) ||
           FAIL(error, ERROR_STORAGE, "PostgreSQL: the database is read-only");
}

/* The server is asked, since what PgBouncer reports of it dates from their first connection. */
bool postgres_run_fit(PGconn *connection, DbAccess access, const char *sql, Error *error) {
    if (access == DB_READ_ONLY) {
        return postgres_run_brief(connection, sql, error);
    }
    char checked[sizeof SESSION_SETTINGS + 200];
    snprintf(checked, sizeof checked,
             "%s; SELECT 'read-only' WHERE pg_is_in_recovery()"
             " OR current_setting('default_transaction_read_only') = 'on'",
             sql);
    return PQsendQuery(connection, checked) && PQsetSingleRowMode(connection)
               ? take_results(connection, BRIEF_SILENCE_SECONDS, refuse_read_only, NULL, error)
               : lost(error);
}

static const char DEFAULT_PORT[] = "5432";

/* NULL or "" leaves each to the URL. */
typedef struct {
    const char *host;
    const char *hostaddr;
    const char *port;
} Host;

/* Without a host, libpq picks one of the URL's that is fit for `access`. */
static PGconn *dial(const char *url, DbAccess access, const Host *host) {
    const Host chosen = host == NULL ? (Host){0} : *host;
    const char *const keywords[] = {"connect_timeout",
                                    "fallback_application_name",
                                    "target_session_attrs",
                                    "dbname",
                                    "target_session_attrs",
                                    "host",
                                    "hostaddr",
                                    "port",
                                    NULL};
    /* The later overrides the earlier. */
    const char *const values[] = {"5",
                                  "blindpick",
                                  access == DB_READ_WRITE ? "read-write" : NULL,
                                  url,
                                  host == NULL ? NULL : "any",
                                  chosen.host,
                                  chosen.hostaddr,
                                  chosen.port,
                                  NULL};
    return PQconnectdbParams(keywords, values, true);
}

static bool set_up(PGconn *connection, DbAccess access, Error *error) {
    PQsetNoticeReceiver(connection, note_warning, NULL);
    return PQstatus(connection) == CONNECTION_OK && PQsetnonblocking(connection, true) == 0
               ? postgres_run_fit(connection, access, SESSION_SETTINGS, error)
               : FAIL(error, ERROR_STORAGE, "PostgreSQL: cannot connect");
}

static char *option_of(const PQconninfoOption *options, const char *keyword) {
    while (strcmp(options->keyword, keyword) != 0) {
        options++;
    }
    return options->val;
}

static PGconn *try_host(const PostgresTarget *target, const Host *host) {
    Error unused;
    PGconn *const connection = dial(target->url, target->access, host);
    if (set_up(connection, target->access, &unused)) {
        return connection;
    }
    PQfinish(connection);
    return NULL;
}

/* libpq goes by the greeting, which PgBouncer gives from memory: its server may have been promoted
 * or have died since. This tries each of the hosts that `tried` had, and asks. */
static PGconn *try_each_host(const PostgresTarget *target, PGconn *tried) {
    PQconninfoOption *const options = PQconninfo(tried);
    if (options == NULL) {
        return NULL;
    }
    char *hosts = option_of(options, "host");
    char *addresses = option_of(options, "hostaddr");
    char *ports = option_of(options, "port");
    Host host = {0};
    PGconn *found = NULL;
    while (found == NULL && (hosts != NULL || addresses != NULL)) {
        host.host = strsep(&hosts, ",");
        host.hostaddr = strsep(&addresses, ",");
        host.port = ports == NULL ? host.port : strsep(&ports, ","); /* one may stand for all */
        host.port = host.port != NULL && *host.port == '\0' ? DEFAULT_PORT : host.port;
        found = try_host(target, &host);
    }
    PQconninfoFree(options);
    return found;
}

/* It has a line for each host. An indented one is a hint. */
static void quote_failure(const char *message, Error *error) {
    error_set(error, ERROR_STORAGE, "PostgreSQL:");
    for (const char *line = message; *line != '\0';) {
        const size_t length = strcspn(line, "\n");
        if (*line != '\t') {
            error_append(error, "%s %.*s", line == message ? "" : ";", (int)length, line);
        }
        line += length + (line[length] == '\n');
    }
}

static bool has_several_hosts(const char *url) {
    return strchr(url, ',') != NULL;
}

static PGconn *search(const PostgresTarget *target, bool explain, Error *error) {
    PGconn *const connection = dial(target->url, target->access, NULL);
    const bool was_greeted = PQstatus(connection) == CONNECTION_OK;
    if (set_up(connection, target->access, error)) {
        return connection;
    }
    const char *const message = PQerrorMessage(connection);
    if (explain && !was_greeted) {
        quote_failure(message, error);
    }
    const bool may_be_misled =
        was_greeted ? has_several_hosts(target->url) : strstr(message, "read-only") != NULL;
    PGconn *const found = may_be_misled ? try_each_host(target, connection) : NULL;
    PQfinish(connection);
    return found;
}

PGconn *postgres_connect(PostgresTarget *target, bool explain, Error *error) {
    pthread_mutex_lock(&target->mutex);
    struct HostAndPort last = target->last;
    pthread_mutex_unlock(&target->mutex);
    PGconn *connection =
        last.host[0] == '\0' ? NULL : try_host(target, &(Host){last.host, NULL, last.port});
    if (connection != NULL) {
        return connection;
    }
    connection = search(target, explain, error);
    last = (struct HostAndPort){0};
    if (connection != NULL && has_several_hosts(target->url)) {
        snprintf(last.host, sizeof last.host, "%s", PQhost(connection));
        snprintf(last.port, sizeof last.port, "%s",
                 *PQport(connection) == '\0' ? DEFAULT_PORT : PQport(connection));
    }
    pthread_mutex_lock(&target->mutex);
    target->last = last;
    pthread_mutex_unlock(&target->mutex);
    return connection;
}
