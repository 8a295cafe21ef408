/* Ctrl-C, SIGTERM and the end of a child process, for the commands that run for a while. */
#ifndef BLINDPICK_TERMINAL_SIGNALS_H
#define BLINDPICK_TERMINAL_SIGNALS_H

#include <stdbool.h>
#include <sys/types.h>

typedef enum {
    STOP_NOT_ASKED,
    STOP_SOON, /* finish what is under way */
    STOP_NOW
} StopRequest;

/* From now on these signals are noted instead of ending the process. SIGTERM and a second Ctrl-C
 * are STOP_NOW; the first Ctrl-C is `first_interrupt`. */
void signals_catch(StopRequest first_interrupt);

StopRequest signals_stop_request(void);

/* Sleeps until one of the signals has come since the last call, or the time has passed. */
void signals_wait(double seconds);

/* Like fork. The child is out of the terminal's reach, and gets STOP_NOW when this process ends in
 * any way, kill -9 included, so it can clean up. It must leave through _exit. */
pid_t signals_fork_guard(const char *name);

#endif
