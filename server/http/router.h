/* From a method and a path to a route. A path is split before it is decoded, so that %2F is no
 * separator and %00 no end. */
#ifndef BLINDPICK_HTTP_ROUTER_H
#define BLINDPICK_HTTP_ROUTER_H

#include "common/base/words.h"
#include "server/http/route.h"

/* A route, with the context that its handler gets. */
typedef struct {
    Route route;
    void *context;
} Endpoint;

typedef struct {
    const Endpoint *endpoint;        /* NULL where no route has the path and the method */
    char name[LIMIT_NAME_BYTES + 1]; /* "" where the path has none */
    char arm[LIMIT_ID_BYTES + 1];    /* likewise */
    uint64_t round;
    char allow[64]; /* after ERROR_METHOD_NOT_ALLOWED: the path's methods, for the header */
} Match;

/* HEAD matches GET. `match` must be zeroed. With a bad name, arm or round it fails, but sets the
 * endpoint. */
bool router_match(const Endpoint *endpoints, size_t endpoint_count, const char *method,
                  const char *raw_path, Match *match, Error *error);

#endif
