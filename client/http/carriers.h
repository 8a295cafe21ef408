/* Carries several schedules at once, each on a thread and connections of its own, so that one that
 * is slow holds up no other. Start from {.model = &connection}. All calls come from one thread. */
#ifndef BLINDPICK_CLIENT_HTTP_CARRIERS_H
#define BLINDPICK_CLIENT_HTTP_CARRIERS_H

#include "client/http/carry.h"
#include "common/base/limits.h"
#include "common/documents/schedule_document.h"

#include <pthread.h>

enum {
    MOST_CARRIERS = 32
};

/* What a relay has found out about one schedule. */
typedef struct {
    char id[SCHEDULE_ID_DIGITS + 1];
    uint64_t revision; /* the sampler's, as listed */
    bool delivered;    /* the recommender's copy is of this id */
    bool is_displaced; /* the recommender has refused a page, since its copy has another id */
    CarriedSoFar position;
} Carriage;

/* Brings the recommender's copy of one schedule up to its revision. */
typedef struct {
    char name[LIMIT_NAME_BYTES + 1];
    size_t most_pages;
    Carriage carriage;
    /* the outcome */
    bool has_news; /* the copy has grown, or is seen for the first time */
    bool ok;
    bool is_cut_off; /* a daemon is away or refuses the token, so every errand would fail alike */
    Error error;
} Errand;

typedef struct {
    Errand errand;
    /* private */
    ClientConnection connection;
    bool is_connected;
    bool is_out;
    pthread_t thread;
} Carrier;

typedef struct {
    ClientConnection *model; /* whose addresses and tokens they take */
    size_t out_count;
    Carrier all[MOST_CARRIERS]; /* private */
} Carriers;

/* Sends a free one out, so out_count must be below MOST_CARRIERS. */
bool carriers_send(Carriers *carriers, const Errand *errand, Carrier **sent, Error *error);

/* Whether it has come back within that time, which may be 0 or INFINITY. Then its errand has the
 * outcome, until the next is sent. One that is not out gives false. */
bool carriers_await(Carriers *carriers, Carrier *carrier, double seconds);

/* Waits for those that are out. */
void carriers_close(Carriers *carriers);

#endif
