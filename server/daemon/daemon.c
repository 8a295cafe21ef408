#include "server/daemon/daemon.h"

#include "common/base/version.h"
#include "common/json/json_read.h"
#include "common/linalg/linalg.h"
#include "server/daemon/compute.h"
#include "server/daemon/flags.h"
#include "server/daemon/process.h"
#include "server/http/log.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    EXIT_USAGE = 2
};

static bool load_quotas(Store *store, const char *path, Error *error) {
    Buffer content = {0};
    const bool ok = path == NULL || (words_load(path, &content, error) &&
                                     store_set_quotas(store, buffer_text(&content), error));
    buffer_free(&content);
    return ok || FAIL_AT(error, "quota file %s", path);
}

static void reload(const Instance *instance, const DaemonFlags *flags) {
    Error error;
    if (!load_quotas(instance->store, flags->quota_file, &error)) {
        log_reload_failure(&error);
    }
    server_reload(instance->server);
}

static void run_until_stopped(const Instance *instance, const DaemonFlags *flags) {
    for (Event event = process_wait(); event != EVENT_STOP; event = process_wait()) {
        if (event == EVENT_RELOAD) {
            reload(instance, flags);
        }
        store_tick(instance->store);
        if (server_tick(instance->server)) {
            process_release_memory();
        }
    }
}

/* Asked before anything is opened, or the number could turn out to be the database's. */
static bool check_ready_fd(int descriptor, Error *error) {
    const int mode = descriptor == 0 ? O_WRONLY : fcntl(descriptor, F_GETFL);
    return (mode >= 0 && (mode & O_ACCMODE) != O_RDONLY) ||
           FAIL(error, ERROR_INVALID, "--ready-fd names no descriptor that is open for writing");
}

static bool announce(int descriptor, const char *url, Error *error) {
    return descriptor == 0 || (dprintf(descriptor, "%s\n", url) > 0 && close(descriptor) == 0) ||
           FAIL(error, ERROR_INTERNAL, "cannot write to --ready-fd: %s", strerror(errno));
}

static bool serve(const Daemon *daemon, const DaemonFlags *flags, Error *error) {
    if (!check_ready_fd(flags->ready_fd, error) || !linalg_reserve(compute_most_at_once(), error)) {
        return false;
    }
    process_setup();
    /* The port comes first, so that a daemon that cannot listen leaves no new database behind. */
    Instance instance = {daemon, NULL, server_open(&flags->server, error), time(NULL)};
    if (instance.server != NULL) {
        instance.store = store_open(flags->database, daemon->model, flags->cache_bytes, error);
    }
    size_t count = 0;
    Endpoint *const endpoints =
        instance.store == NULL ? NULL : routes_collect(&instance, &count, error);
    const bool started = endpoints != NULL &&
                         load_quotas(instance.store, flags->quota_file, error) &&
                         server_start(instance.server, endpoints, count, error) &&
                         announce(flags->ready_fd, server_url(instance.server), error);
    if (started) {
        log_event("info", "listening",
                  json_pack("{ss ss ss ss}", "url", server_url(instance.server), "program",
                            daemon->program, "version", BLINDPICK_VERSION, "blas_kernel",
                            linalg_core_name()));
        run_until_stopped(&instance, flags);
        log_event("info", "stopping", NULL);
    }
    if (!server_stop(instance.server)) {
        _exit(EXIT_SUCCESS); /* which loses nothing: all that was acknowledged is on disk */
    }
    server_close(instance.server);
    store_close(instance.store);
    free(endpoints);
    return started;
}

static bool act(const Daemon *daemon, const DaemonFlags *flags, Error *error) {
    return flags->copy_to != NULL
               ? store_copy(flags->database, flags->copy_to, daemon->model, error)
               : serve(daemon, flags, error);
}

int daemon_main(const Daemon *daemon, int argc, char **argv) {
    json_read_setup();
    linalg_setup();
    DaemonFlags flags;
    Error error;
    if (!flags_read(daemon, argc, argv, &flags, &error)) {
        fprintf(stderr, "%s: %s\nTry %s --help.\n", daemon->program, error.detail, daemon->program);
        return EXIT_USAGE;
    }
    if (!flags.is_answered && !act(daemon, &flags, &error)) {
        fprintf(stderr, "%s: %s\n", daemon->program, error.detail);
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
