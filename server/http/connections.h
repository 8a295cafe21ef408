/* Keeps clients that are idle, slow or gone from starving the others. libmicrohttpd's own timeout
 * counts silence only, so a byte a second survives it, and at its connection limit it turns
 * newcomers away. Here every connection has a deadline, and at the limit the one that is nearest to
 * its deadline makes room. */
#ifndef BLINDPICK_HTTP_CONNECTIONS_H
#define BLINDPICK_HTTP_CONNECTIONS_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/queue.h>

typedef enum {
    PHASE_IDLE,
    PHASE_RECEIVING,
    PHASE_WORKING,
    PHASE_SENDING
} ConnectionPhase;

typedef struct HttpConnection {
    int socket;
    bool surplus; /* it came when every other one had a handler running, and is to get a 503 */
    atomic_bool is_dropped;         /* its handler runs, but has been told to give up */
    bool takes_interim_replies;     /* as its current request says */
    struct gnutls_session_int *tls; /* or NULL */
    struct Connections *all;
    /* private */
    bool was_probed;
    _Atomic double deadline;
    _Atomic ConnectionPhase phase;
    bool cut;
    LIST_ENTRY(HttpConnection) link;
} HttpConnection;

typedef enum {
    STAGE_SERVING,
    STAGE_STOPPING,
    STAGE_PAST_GRACE /* transfers and reads get no more time */
} StopStage;

typedef struct Connections {
    _Atomic StopStage stage;
    size_t limit;
    double timeout;
    atomic_size_t open;
    atomic_uint_least64_t timed_out;
    atomic_uint_least64_t evicted;
    /* private */
    pthread_mutex_t lock;
    LIST_HEAD(, HttpConnection) list;
} Connections;

void connections_init(Connections *all, size_t limit, double timeout);

/* The caller owns the connection, and keeps its socket open until it is removed. */
void connections_add(Connections *all, HttpConnection *connection, int socket);
void connections_remove(HttpConnection *connection);

/* The phases of a connection, each announced by its own thread. */
void connection_await_request(HttpConnection *connection);
void connection_await_body(HttpConnection *connection);
void connection_received(HttpConnection *connection, size_t bytes);
void connection_work(HttpConnection *connection);
void connection_send(HttpConnection *connection, size_t bytes);

/* Discards what the client still sends, for a few seconds. Closing with unread input would reset
 * the connection, and a client that writes before it reads would never see the reply. */
void connection_linger(HttpConnection *connection);

/* For its own thread, while a handler runs. A client that has only closed its sending side is not
 * gone. One that has closed both may show only at the second call, and over HTTP/1.0 not at all. */
bool connection_is_gone(HttpConnection *connection);

void connections_cut_overdue(Connections *all);

/* For stopping: cuts the idle ones, and past the grace all that wait for their client. Returns
 * how many of the rest are not dropped. */
size_t connections_wind_down(Connections *all);

#endif
