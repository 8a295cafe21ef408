#include "server/http/connections.h"

#include "common/base/clock.h"
#include "server/http/limits.h"

#include <gnutls/gnutls.h>
#include <math.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>

static const double LINGER_SECONDS = 5;

void connections_init(Connections *all, size_t limit, double timeout) {
    *all = (Connections){.limit = limit, .timeout = timeout, .lock = PTHREAD_MUTEX_INITIALIZER};
}

static double deadline_of(const HttpConnection *connection) {
    return atomic_load_explicit(&connection->deadline, memory_order_relaxed);
}

static void enter_phase(HttpConnection *connection, ConnectionPhase phase, double deadline) {
    atomic_store_explicit(&connection->deadline, deadline, memory_order_relaxed);
    atomic_store_explicit(&connection->phase, phase, memory_order_relaxed);
}

/* With the lock held. */
static void unlist(HttpConnection *connection) {
    LIST_REMOVE(connection, link);
    connection->cut = true;
    connection->all->open--;
}

/* With the lock held. The connection's thread wakes, finds the socket dead, and ends. */
static void cut(HttpConnection *connection) {
    shutdown(connection->socket, SHUT_RDWR);
    unlist(connection);
}

static bool evict_one(Connections *all) {
    HttpConnection *victim = NULL;
    double earliest = INFINITY;
    HttpConnection *connection = NULL;
    LIST_FOREACH(connection, &all->list, link) {
        const double deadline = deadline_of(connection);
        if (deadline < earliest) {
            earliest = deadline;
            victim = connection;
        }
    }
    if (victim != NULL) {
        cut(victim);
        all->evicted++;
    }
    return victim != NULL;
}

void connections_add(Connections *all, HttpConnection *connection, int socket) {
    *connection = (HttpConnection){.socket = socket, .all = all};
    connection_await_request(connection);
    pthread_mutex_lock(&all->lock);
    connection->surplus = all->open >= all->limit && !evict_one(all);
    LIST_INSERT_HEAD(&all->list, connection, link);
    all->open++;
    pthread_mutex_unlock(&all->lock);
}

void connections_remove(HttpConnection *connection) {
    pthread_mutex_lock(&connection->all->lock);
    if (!connection->cut) {
        unlist(connection);
    }
    pthread_mutex_unlock(&connection->all->lock);
}

void connection_await_request(HttpConnection *connection) {
    enter_phase(connection, PHASE_IDLE, clock_seconds() + connection->all->timeout);
}

void connection_await_body(HttpConnection *connection) {
    enter_phase(connection, PHASE_RECEIVING, clock_seconds() + connection->all->timeout);
}

/* Bytes buy time, but no more than one timeout can be saved up. */
void connection_received(HttpConnection *connection, size_t bytes) {
    const double earned = deadline_of(connection) + (double)bytes / LIMIT_SLOWEST_BYTES_PER_SECOND;
    enter_phase(connection, PHASE_RECEIVING,
                fmin(earned, clock_seconds() + connection->all->timeout));
}

void connection_work(HttpConnection *connection) {
    enter_phase(connection, PHASE_WORKING, INFINITY);
}

void connection_send(HttpConnection *connection, size_t bytes) {
    const double allowed =
        connection->all->timeout + (double)bytes / LIMIT_SLOWEST_BYTES_PER_SECOND;
    connection->is_dropped = false;
    enter_phase(connection, PHASE_SENDING, clock_seconds() + allowed);
}

void connection_linger(HttpConnection *connection) {
    const double deadline = clock_seconds() + LINGER_SECONDS;
    enter_phase(connection, PHASE_IDLE, deadline);
    shutdown(connection->socket, SHUT_WR);
    struct pollfd watched = {.fd = connection->socket, .events = POLLIN};
    char discarded[16384];
    while (clock_seconds() < deadline && poll(&watched, 1, (int)(LINGER_SECONDS * 1000)) > 0 &&
           recv(connection->socket, discarded, sizeof discarded, 0) > 0) {
    }
}

/* Only sending tells the two kinds of closing apart: a socket that is gone answers with a reset.
 * An interim reply is all that may be sent ahead of the real one. Urgent data would do too, but
 * Docker's port proxy stops at it. */
bool connection_is_gone(HttpConnection *connection) {
    static const char PROBE[] = "HTTP/1.1 100 Continue\r\n\r\n";
    static const short CLOSED_WITH_ROOM = POLLRDHUP | POLLOUT;
    struct pollfd watched = {.fd = connection->socket, .events = CLOSED_WITH_ROOM};
    if (poll(&watched, 1, 0) > 0 && watched.revents == CLOSED_WITH_ROOM &&
        connection->takes_interim_replies && !connection->was_probed) {
        connection->was_probed = true;
        if (connection->tls != NULL) {
            gnutls_record_send(connection->tls, PROBE, strlen(PROBE));
        } else {
            send(connection->socket, PROBE, strlen(PROBE), MSG_DONTWAIT);
        }
        poll(&watched, 1, 0);
    }
    return (watched.revents & (POLLERR | POLLHUP)) != 0;
}

/* A reply for which the socket has room waits only for our own thread. */
static bool waits_for_client(const HttpConnection *connection) {
    const ConnectionPhase phase = connection->phase;
    return phase == PHASE_SENDING
               ? poll(&(struct pollfd){.fd = connection->socket, .events = POLLOUT}, 1, 0) == 0
               : phase != PHASE_WORKING;
}

static bool is_due(const HttpConnection *connection, double now) {
    const StopStage stage = connection->all->stage;
    return deadline_of(connection) < now ||
           (stage == STAGE_STOPPING && connection->phase == PHASE_IDLE) ||
           (stage == STAGE_PAST_GRACE && waits_for_client(connection));
}

/* Returns how many it cut. */
static size_t cut_those_due(Connections *all) {
    const double now = clock_seconds();
    size_t count = 0;
    pthread_mutex_lock(&all->lock);
    for (HttpConnection *next = LIST_FIRST(&all->list); next != NULL;) {
        HttpConnection *const connection = next;
        next = LIST_NEXT(connection, link);
        if (is_due(connection, now)) {
            cut(connection);
            count++;
        }
    }
    pthread_mutex_unlock(&all->lock);
    return count;
}

void connections_cut_overdue(Connections *all) {
    all->timed_out += cut_those_due(all);
}

size_t connections_wind_down(Connections *all) {
    cut_those_due(all);
    size_t wanted = 0;
    pthread_mutex_lock(&all->lock);
    const HttpConnection *connection = NULL;
    LIST_FOREACH(connection, &all->list, link) {
        wanted += !connection->is_dropped;
    }
    pthread_mutex_unlock(&all->lock);
    return wanted;
}
