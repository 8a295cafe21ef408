/* The daemon as the operating system sees it: its signals and its memory. */
#ifndef BLINDPICK_DAEMON_PROCESS_H
#define BLINDPICK_DAEMON_PROCESS_H

#include "common/base/buffer.h"

#include <time.h>

typedef enum {
    EVENT_TICK,
    EVENT_RELOAD,
    EVENT_STOP
} Event;

/* Takes over the signals and tunes the allocator. Call it once, before any thread starts. */
void process_setup(void);

/* Waits for a signal, or for a quarter of a second. */
Event process_wait(void);

/* Returns freed memory to the system. */
void process_release_memory(void);

void process_write_metrics(time_t started, Buffer *out);

#endif
