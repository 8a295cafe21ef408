/* The routes that both daemons have. */
#ifndef BLINDPICK_DAEMON_ROUTES_H
#define BLINDPICK_DAEMON_ROUTES_H

#include "server/daemon/description.h"
#include "server/http/server.h"

/* The parts of a running daemon. */
typedef struct {
    const Daemon *daemon;
    Store *store;
    Server *server;
    time_t started;
} Instance;

/* The daemon's own routes and then the shared ones. The caller frees the array. */
Endpoint *routes_collect(Instance *instance, size_t *count, Error *error);

/* Answers a list request, `?after=NAME&limit=N`, with {"<member>": [...], "next": NAME or null}. */
bool daemon_list(Store *store, Listed listed, const Request *request, const char *member,
                 void (*write_item)(JsonWriter *json, const char *name, const Summary *summary),
                 Reply *reply, Error *error);

#endif
