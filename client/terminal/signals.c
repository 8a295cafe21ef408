#include "client/terminal/signals.h"

#include "common/base/clock.h"

#include <math.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

static const double LONGEST_WAIT_SECONDS = 86400;

/* Blocking the signals and waiting for them would not do: the BLAS library starts threads before
 * main, and those would take them. */
static sem_t arrived;
static atomic_int request;
static atomic_int request_of_first_interrupt;

static void note(int number) {
    if (number != SIGCHLD) {
        const bool is_first = number == SIGINT && request == STOP_NOT_ASKED;
        request = is_first ? request_of_first_interrupt : STOP_NOW;
    }
    sem_post(&arrived);
}

void signals_catch(StopRequest first_interrupt) {
    sem_init(&arrived, 0, 0);
    request_of_first_interrupt = (int)first_interrupt;
    const struct sigaction action = {.sa_handler = note, .sa_flags = SA_RESTART | SA_NOCLDSTOP};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGCHLD, &action, NULL);
}

StopRequest signals_stop_request(void) {
    return (StopRequest)request;
}

void signals_wait(double seconds) {
    const double end = clock_seconds() + fmin(fmax(seconds, 0), LONGEST_WAIT_SECONDS);
    const struct timespec deadline = {(time_t)end, (long)((end - floor(end)) * 1e9)};
    sem_clockwait(&arrived, CLOCK_MONOTONIC, &deadline);
}

pid_t signals_fork_guard(const char *name) {
    const pid_t parent = getpid();
    fflush(NULL);
    const pid_t child = fork();
    if (child == 0) {
        setsid();
        prctl(PR_SET_NAME, name);
        signals_catch(STOP_NOW);
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        if (getppid() != parent) {
            request = STOP_NOW;
        }
    }
    return child;
}
