/* The experiments in memory, and the queue of calls at each. One call at a time has an experiment's
 * turn, and with it the use of its state. When there are too many or they take too much room, of
 * those that nobody waits for, the one goes that has been idle longest for what reloading it costs.
 * One that would fill the cache alone is kept beside it, for as long as it is in use. */
#ifndef BLINDPICK_STORE_CACHE_H
#define BLINDPICK_STORE_CACHE_H

#include "common/base/limits.h"
#include "server/db/wakeup.h"
#include "server/store/journal.h"

#include <sys/queue.h>

typedef struct Cache Cache;

/* It lives on its caller's stack. */
typedef struct StoreCall {
    /* Set for a write, which whoever has the turn may run on the caller's behalf. */
    StoreWriter writer;
    void *context;
    Presence presence;
    /* the outcome */
    bool ok;
    Error *error;
    /* private */
    bool has_turn;
    Wakeup wakeup;
    TAILQ_ENTRY(StoreCall) link;
} StoreCall;

typedef TAILQ_HEAD(CallList, StoreCall) CallList;

/* What the holder of the turn may use. */
typedef struct {
    char name[sizeof(StoreKey)];
    const Model *model;
    void *state;              /* NULL where it is not loaded */
    JournalPosition position; /* of the last row in `state` */
} Cached;

Cache *cache_new(const Model *model, size_t byte_limit, Error *error);
void cache_free(Cache *cache); /* takes NULL */

/* Waits for the turn. NULL means that the call is over, and holds its outcome. */
Cached *cache_enter(Cache *cache, const char *name, StoreCall *call);

/* Takes the next waiting write, if any, out of the queue and adds it to `taken`. */
StoreCall *cache_take_write(Cache *cache, Cached *cached, CallList *taken);

/* Takes every waiting call, to fail with `error`. */
void cache_take_failed(Cache *cache, Cached *cached, const Error *error, CallList *taken);

/* Passes the turn on, and wakes the calls in `taken`, whose outcomes are set. */
void cache_leave(Cache *cache, Cached *cached, CallList *taken);

void cache_drop_state(Cached *cached);

void cache_measure(Cache *cache, size_t *experiments, size_t *bytes);

#endif
