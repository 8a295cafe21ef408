#include "server/http/server.h"

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "server/http/address.h"
#include "server/http/exchange.h"
#include "server/http/limits.h"
#include "server/http/problem.h"
#include "server/http/response.h"
#include "server/http/tls.h"

#include <gnutls/abstract.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    STACK_BYTES = 512 << 10,
    /* File descriptors kept back for the database and the log. */
    RESERVED_FILES = 64,
    /* How long a transfer or a read may go on once the daemon is told to stop. */
    GRACE_SECONDS = 5,
    /* How long a stop waits for work that has been told to give up. */
    DROPPED_PATIENCE_SECONDS = 1
};

struct Server {
    Service service;
    Connections connections;
    Tls tls;
    int listener;
    struct MHD_Daemon *daemon;
    atomic_bool active; /* a request or a connection has ended since the last tick */
    bool was_active;
    char url[sizeof(Authority) + sizeof "https://"];
};

typedef struct {
    HttpConnection connection;
    HttpExchange exchange;
} Client;

static void on_connection(void *context, struct MHD_Connection *http, void **slot,
                          enum MHD_ConnectionNotificationCode code) {
    Server *const server = context;
    Client *client = *slot;
    if (code == MHD_CONNECTION_NOTIFY_CLOSED) {
        server->active = true;
        if (client != NULL) {
            connections_remove(&client->connection);
            free(client);
        }
        return;
    }
    if (server->tls.certificate_file != NULL) {
        tls_equip(&server->tls,
                  MHD_get_connection_info(http, MHD_CONNECTION_INFO_GNUTLS_SESSION)->tls_session);
    }
    *slot = client = memory_new(1, sizeof *client, &(Error){ERROR_NONE});
    if (client != NULL) {
        const int socket =
            MHD_get_connection_info(http, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
        connections_add(&server->connections, &client->connection, socket);
    }
}

static enum MHD_Result refuse_for_memory(struct MHD_Connection *http) {
    const Reply reply = {.status = 503, .content_type = PROBLEM_CONTENT_TYPE, .body.failed = true};
    return response_queue(http, &reply,
                          &(ResponseOptions){.problem = ERROR_NO_MEMORY, .close = true});
}

/* Called for the headers, for each piece of the body, and once more at its end. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *http, const char *path,
                                  const char *method, const char *version, const char *piece,
                                  size_t *piece_size, void **slot) {
    Server *const server = context;
    if (*slot == NULL) {
        Client *const client =
            MHD_get_connection_info(http, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
        if (client == NULL) {
            return refuse_for_memory(http);
        }
        const union MHD_ConnectionInfo *const tls =
            MHD_get_connection_info(http, MHD_CONNECTION_INFO_GNUTLS_SESSION);
        client->connection.tls = tls == NULL ? NULL : tls->tls_session;
        client->connection.takes_interim_replies = strcmp(version, MHD_HTTP_VERSION_1_0) != 0;
        *slot = &client->exchange;
        return exchange_begin(*slot, &server->service, &client->connection, http, method, path);
    }
    const size_t size = *piece_size;
    *piece_size = 0;
    return size > 0 ? exchange_receive(*slot, (Text){piece, size}) : exchange_answer(*slot);
}

static void on_completed(void *context, struct MHD_Connection *http, void **slot,
                         enum MHD_RequestTerminationCode code) {
    (void)http, (void)code;
    Server *const server = context;
    server->active = true;
    if (*slot != NULL) {
        exchange_end(*slot);
        *slot = NULL;
    }
}

/* The router decodes a path after it has split it. */
// NOLINTNEXTLINE(readability-non-const-parameter): libmicrohttpd fixes the signature
static size_t keep_escapes(void *context, struct MHD_Connection *http, char *text) {
    (void)context, (void)http;
    return strlen(text);
}

/* libmicrohttpd wants a source of certificates, although tls_equip replaces it in every session. */
// NOLINTBEGIN(readability-non-const-parameter): GnuTLS fixes the signature
static int no_certificate(gnutls_session_t session, const gnutls_datum_t *authorities,
                          int authority_count, const gnutls_pk_algorithm_t *algorithms,
                          int algorithm_count, gnutls_pcert_st **chain, unsigned *chain_length,
                          gnutls_privkey_t *key) {
    (void)session, (void)authorities, (void)authority_count, (void)algorithms;
    (void)algorithm_count, (void)chain, (void)chain_length, (void)key;
    return -1;
}
// NOLINTEND(readability-non-const-parameter)

/* Connections that have been cut keep their descriptor until their thread has ended. */
static size_t with_headroom(size_t connections) {
    return connections + connections / 2;
}

/* Raises the limit on open files, and returns how many connections fit under it. */
static size_t claim_descriptors(void) {
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
    size_t connections = LIMIT_CONNECTIONS;
    while (connections > 1 && with_headroom(connections) + RESERVED_FILES > files.rlim_max) {
        connections--;
    }
    return connections;
}

static bool take_port(Server *server, const ServerSettings *settings, Error *error) {
    Address address;
    if (!address_resolve(settings->listen, settings->default_port, &address, error)) {
        return false;
    }
    if (settings->token_file == NULL && !address_is_loopback(&address)) {
        return FAIL(error, ERROR_INVALID,
                    "refusing to listen on %s without tokens: anyone who reaches it could do "
                    "anything. Listen on 127.0.0.1, or pass --token-file FILE with lines of TOKEN "
                    "ROLE [NAME-PREFIX]; `blindpick token` makes such a line",
                    address_format(&address).text);
    }
    if (!address_listen(&address, &server->listener, error)) {
        return false;
    }
    snprintf(server->url, sizeof server->url, "%s%s", server->service.access.scheme,
             address_format(&address).text);
    return true;
}

Server *server_open(const ServerSettings *settings, Error *error) {
    Server *const server = memory_new(1, sizeof *server, error);
    if (server == NULL) {
        return NULL;
    }
    server->listener = -1;
    server->tls.certificate_file = settings->tls_certificate_file;
    server->tls.key_file = settings->tls_key_file;
    server->service.budget.limit = settings->upload_bytes;
    connections_init(&server->connections, claim_descriptors(), settings->timeout_seconds);
    const char *const scheme = settings->tls_certificate_file == NULL ? "http://" : "https://";
    if (access_init(&server->service.access, settings->token_file, scheme, error) &&
        tls_load(&server->tls, error) && take_port(server, settings, error)) {
        return server;
    }
    server_close(server);
    return NULL;
}

bool server_start(Server *server, const Endpoint *endpoints, size_t endpoint_count, Error *error) {
    server->service.endpoints = endpoints;
    server->service.endpoint_count = endpoint_count;
    server->service.metrics = metrics_new(endpoints, endpoint_count, error);
    if (server->service.metrics == NULL) {
        return false;
    }
    const bool secure = server->tls.certificate_file != NULL;
    const unsigned flags = MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD |
                           MHD_USE_ITC | (secure ? MHD_USE_TLS : 0);
    const struct MHD_OptionItem options[] = {
        {MHD_OPTION_LISTEN_SOCKET, server->listener, NULL},
        {MHD_OPTION_CONNECTION_LIMIT, (intptr_t)with_headroom(server->connections.limit), NULL},
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, LIMIT_HEAD_BYTES, NULL},
        /* For a client that stops reading in the middle of a large reply. */
        {MHD_OPTION_CONNECTION_TIMEOUT, (intptr_t)server->connections.timeout + 1, NULL},
        {MHD_OPTION_THREAD_STACK_SIZE, STACK_BYTES, NULL},
        {MHD_OPTION_SIGPIPE_HANDLED_BY_APP, 1, NULL},
        {MHD_OPTION_NOTIFY_CONNECTION, (intptr_t)on_connection, server},
        {MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)on_completed, server},
        {MHD_OPTION_UNESCAPE_CALLBACK, (intptr_t)keep_escapes, NULL},
        {MHD_OPTION_END, 0, NULL},
    };
    server->daemon =
        MHD_start_daemon(flags, 0, NULL, NULL, on_request, server, MHD_OPTION_ARRAY, options,
                         secure ? MHD_OPTION_HTTPS_PRIORITIES : MHD_OPTION_END, TLS_PRIORITIES,
                         MHD_OPTION_HTTPS_CERT_CALLBACK, no_certificate, MHD_OPTION_END);
    return server->daemon != NULL || FAIL(error, ERROR_INTERNAL, "libmicrohttpd did not start");
}

const char *server_url(const Server *server) {
    return server->url;
}

bool server_tick(Server *server) {
    connections_cut_overdue(&server->connections);
    const bool active = atomic_exchange(&server->active, false);
    const bool fell_quiet = server->was_active && !active;
    server->was_active = active;
    return fell_quiet;
}

void server_reload(Server *server) {
    Error error;
    if (!access_reload(&server->service.access, &error)) {
        log_reload_failure(&error);
    }
    if (!tls_load(&server->tls, &error)) {
        log_reload_failure(&error);
    }
    log_event("info", "reload_finished", NULL);
}

void server_write_metrics(const Server *server, Buffer *out) {
    const Connections *const connections = &server->connections;
    metrics_write(server->service.metrics, out);
    metric_write(out, "blindpick_http_connections", "Open connections.", (double)connections->open);
    metric_write(out, "blindpick_http_connections_limit",
                 "Open connections at which the idlest makes room.", (double)connections->limit);
    metric_write(out, "blindpick_http_connections_timed_out_total",
                 "Connections closed for being idle or slow.", (double)connections->timed_out);
    metric_write(out, "blindpick_http_connections_evicted_total",
                 "Connections closed to make room.", (double)connections->evicted);
    metric_write(out, "blindpick_http_in_flight_bytes", "Large bodies and replies held in memory.",
                 (double)server->service.budget.used);
}

bool server_stop(Server *server) {
    if (server == NULL || server->daemon == NULL) {
        return true;
    }
    Connections *const connections = &server->connections;
    connections->stage = STAGE_STOPPING;
    MHD_quiesce_daemon(server->daemon);
    shutdown(server->listener, SHUT_RDWR);
    const double grace_ends = clock_seconds() + GRACE_SECONDS;
    double last_wanted = clock_seconds();
    while (connections->open > 0) {
        const double now = clock_seconds();
        connections->stage = now > grace_ends ? STAGE_PAST_GRACE : STAGE_STOPPING;
        if (connections_wind_down(connections) > 0) {
            last_wanted = now;
        } else if (now > last_wanted + DROPPED_PATIENCE_SECONDS) {
            return false;
        }
        nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
    }
    MHD_stop_daemon(server->daemon);
    return true;
}

void server_close(Server *server) {
    if (server == NULL) {
        return;
    }
    if (server->listener >= 0) {
        close(server->listener);
    }
    tls_free(&server->tls);
    access_free(&server->service.access);
    free(server->service.metrics);
    free(server);
}
