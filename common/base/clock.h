#ifndef BLINDPICK_BASE_CLOCK_H
#define BLINDPICK_BASE_CLOCK_H

#include <time.h>

/* Seconds on a clock that never steps back. Only differences mean anything. */
static inline double clock_seconds(void) {
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

#endif
