/* The demo with answers: generated workers do sums, and the requester checks a few. */
#ifndef BLINDPICK_CLIENT_DEMO_SUMS_H
#define BLINDPICK_CLIENT_DEMO_SUMS_H

#include "client/http/connection.h"

typedef struct {
    const char *experiment;
    uint64_t trials;
    uint64_t checks;
    uint64_t seed;
} SumsOrder;

/* Plays it through both daemons, and prints how it went. */
bool sums_play(ClientConnection *connection, const SumsOrder *order, Error *error);

#endif
