#include "common/linalg/openblas.h"

#include "common/base/memory.h"

#include <cblas.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

/* OpenBLAS exports these, but installs no header for them. A freed buffer stays mapped. */
void *blas_memory_alloc(int position);
void blas_memory_free(void *buffer);

/* One buffer on x86-64, where they are largest, with a margin. */
static const size_t BUFFER_MEBIBYTES = 129;

/* A build without threads has no lock on its buffers, and hands two callers the same one. */
static bool is_serial;
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

static const time_t LOADING_CPU_SECONDS = 3;
static bool is_watching;
static bool are_cores_hidden;
static cpu_set_t cores;

static void give_up_loading(int signal) {
    (void)signal;
    static const char MESSAGE[] =
        "OpenBLAS has no room to load; raise the limit on virtual memory\n";
    const ssize_t written = write(STDERR_FILENO, MESSAGE, sizeof MESSAGE - 1);
    (void)written;
    _exit(1);
}

/* Newer releases take buffers while they are loaded, before main, and spin if there is no room. */
static void watch_loading(void) {
    struct rlimit limit;
    is_watching = getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
    if (is_watching) {
        signal(SIGPROF, give_up_loading);
        setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = LOADING_CPU_SECONDS}, NULL);
    }
}

/* While it is loaded it also starts a thread for each further core that it sees. Each would spin
 * for longer than most commands take, and never be used. */
static void hide_cores(void) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    are_cores_hidden = sched_getaffinity(0, sizeof cores, &cores) == 0 &&
                       sched_setaffinity(0, sizeof one, &one) == 0;
}

/* These run before any library's constructor, and end_loading after them all. */
__attribute__((section(".preinit_array"), used)) static void (*const WATCH)(void) = watch_loading;
__attribute__((section(".preinit_array"), used)) static void (*const HIDE)(void) = hide_cores;

__attribute__((constructor)) static void end_loading(void) {
    if (are_cores_hidden) {
        sched_setaffinity(0, sizeof cores, &cores);
    }
    if (is_watching) {
        setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL);
    }
}

/* The OpenMP build asks this before each call, and OpenMP's own answer can be set only for one
 * thread at a time, or by a variable that child processes would inherit. The Makefile exports it.
 */
int omp_get_max_threads(void);
int omp_get_max_threads(void) {
    return 1;
}

void linalg_setup(void) {
    openblas_set_num_threads(1);
    is_serial = openblas_get_parallel() == OPENBLAS_SEQUENTIAL;
}

const char *linalg_core_name(void) {
    return openblas_get_corename();
}

/* The threads that OpenBLAS started when it was loaded may be waiting for room too, and its
 * destructor would wait for them. */
static void skip_destructors(int status, void *unused) {
    (void)unused;
    fflush(NULL);
    _exit(status);
}

/* OpenBLAS would try again for ever, so the room is tried first. */
static bool has_room(size_t buffers, Error *error) {
    const size_t mebibytes = buffers * BUFFER_MEBIBYTES;
    void *const room = mmap(NULL, mebibytes << 20, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (room == MAP_FAILED) {
        on_exit(skip_destructors, NULL);
        return FAIL(error, ERROR_NO_MEMORY,
                    "OpenBLAS needs %zu MiB of address space for its buffers; raise the limit on "
                    "virtual memory",
                    mebibytes);
    }
    munmap(room, mebibytes << 20);
    return true;
}

bool linalg_reserve(size_t callers, Error *error) {
    const size_t count = is_serial ? 1 : callers;
    void **const buffers = memory_new(count, sizeof *buffers, error);
    const bool ok = buffers != NULL && has_room(count, error);
    for (size_t index = 0; ok && index < count; index++) {
        buffers[index] = blas_memory_alloc(0);
    }
    for (size_t index = 0; ok && index < count; index++) {
        blas_memory_free(buffers[index]);
    }
    free((void *)buffers);
    return ok;
}

void blas_turn_begin(void) {
    if (is_serial) {
        pthread_mutex_lock(&turn);
    }
}

void blas_turn_end(void) {
    if (is_serial) {
        pthread_mutex_unlock(&turn);
    }
}
