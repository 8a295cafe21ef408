#include "server/db/pool.h"

#include "common/base/clock.h"

#include <string.h>
#include <time.h>

enum {
    WAIT_SECONDS = 20,
    IDLE_SECONDS = 2 /* less than another replica waits for a pooler's connection */
};

void pool_start(DbPool *pool) {
    pthread_mutex_init(&pool->mutex, NULL);
    pthread_cond_init(&pool->returned, NULL);
}

void pool_stop(DbPool *pool) {
    pool_close_idle(pool);
    pthread_cond_destroy(&pool->returned);
    pthread_mutex_destroy(&pool->mutex);
}

/* Claims a place, and with it an idle connection if there is one. */
static bool claim(DbPool *pool, void **connection) {
    struct timespec deadline = {0};
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec += WAIT_SECONDS;
    pthread_mutex_lock(&pool->mutex);
    int late = 0;
    while (pool->lent_count == pool->limit && late == 0) {
        late = pthread_cond_clockwait(&pool->returned, &pool->mutex, CLOCK_MONOTONIC, &deadline);
    }
    const bool claimed = pool->lent_count < pool->limit;
    if (claimed) {
        pool->lent_count++;
        *connection = pool->idle_count > 0 ? pool->idle[--pool->idle_count].connection : NULL;
    }
    pthread_mutex_unlock(&pool->mutex);
    return claimed;
}

static void release(DbPool *pool, void *idle_connection) {
    pthread_mutex_lock(&pool->mutex);
    pool->lent_count--;
    if (idle_connection != NULL) {
        pool->idle[pool->idle_count].connection = idle_connection;
        pool->idle[pool->idle_count++].since = clock_seconds();
    }
    pthread_cond_signal(&pool->returned);
    pthread_mutex_unlock(&pool->mutex);
}

void *pool_take(DbPool *pool, Error *error) {
    void *connection = NULL;
    if (!claim(pool, &connection)) {
        error_set(error, ERROR_BUSY, "every connection to the database is in use");
        return NULL;
    }
    if (connection == NULL) {
        connection = pool->open(pool->context, error);
    }
    if (connection == NULL) {
        release(pool, NULL);
    }
    return connection;
}

void pool_return(DbPool *pool, void *connection, bool reusable) {
    if (!reusable) {
        pool->close(connection);
    }
    release(pool, reusable ? connection : NULL);
}

void pool_close_idle(DbPool *pool) {
    pthread_mutex_lock(&pool->mutex);
    while (pool->idle_count > 0) {
        pool->close(pool->idle[--pool->idle_count].connection);
    }
    pthread_mutex_unlock(&pool->mutex);
}

void pool_shrink(DbPool *pool) {
    pthread_mutex_lock(&pool->mutex);
    while (pool->idle_count > 1 && pool->idle[0].since + IDLE_SECONDS < clock_seconds()) {
        pool->close(pool->idle[0].connection);
        memmove(pool->idle, pool->idle + 1, --pool->idle_count * sizeof *pool->idle);
    }
    pthread_mutex_unlock(&pool->mutex);
}
