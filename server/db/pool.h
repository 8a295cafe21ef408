/* A bounded set of connections, which are opened when first needed and kept while they are used. */
#ifndef BLINDPICK_DB_POOL_H
#define BLINDPICK_DB_POOL_H

#include "common/base/error.h"

#include <pthread.h>
#include <stddef.h>

enum {
    POOL_MOST_CONNECTIONS = 16
};

typedef struct {
    void *(*open)(void *context, Error *error);
    void (*close)(void *connection);
    void *context;
    size_t limit; /* at most POOL_MOST_CONNECTIONS */
    /* private */
    pthread_mutex_t mutex;
    pthread_cond_t returned;
    struct {
        void *connection;
        double since;
    } idle[POOL_MOST_CONNECTIONS]; /* the longest idle first */
    size_t idle_count;
    size_t lent_count;
} DbPool;

/* Call it with the first four members set and the rest zero. */
void pool_start(DbPool *pool);
void pool_stop(DbPool *pool);

/* Waits a bounded time if all are lent, and then fails with ERROR_BUSY. */
void *pool_take(DbPool *pool, Error *error);

/* A connection that is not `reusable` is closed. */
void pool_return(DbPool *pool, void *connection, bool reusable);

void pool_close_idle(DbPool *pool);

/* Closes those that have been idle for a while, but for one. */
void pool_shrink(DbPool *pool);

#endif
