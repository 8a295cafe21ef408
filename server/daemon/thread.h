#ifndef BLINDPICK_DAEMON_THREAD_H
#define BLINDPICK_DAEMON_THREAD_H

#include <pthread.h>
#include <stdbool.h>

/* Runs a function on a new thread, and waits for it. False where no thread could be started. */
static inline bool thread_run(void *(*function)(void *), void *argument, size_t stack_bytes) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack_bytes);
    pthread_t thread;
    const bool started = pthread_create(&thread, &attributes, function, argument) == 0;
    pthread_attr_destroy(&attributes);
    if (started) {
        pthread_join(thread, NULL);
    }
    return started;
}

#endif
