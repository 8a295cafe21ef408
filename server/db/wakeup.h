/* One thread sleeps until another wakes it, once. Unlike a shared condition variable it wakes
 * nobody else, and the sleeper needs no lock to go on. */
#ifndef BLINDPICK_DB_WAKEUP_H
#define BLINDPICK_DB_WAKEUP_H

#include <semaphore.h>

typedef struct {
    sem_t semaphore;
} Wakeup;

static inline void wakeup_prepare(Wakeup *wakeup) {
    sem_init(&wakeup->semaphore, 0, 0);
}

/* The sleeper may free the wakeup, and whatever holds it, from this moment. */
static inline void wakeup_send(Wakeup *wakeup) {
    sem_post(&wakeup->semaphore);
}

static inline void wakeup_await(Wakeup *wakeup) {
    while (sem_wait(&wakeup->semaphore) != 0) {
        /* interrupted by a signal */
    }
    sem_destroy(&wakeup->semaphore);
}

#endif
