#include "client/http/local_daemons.h"

#include "client/http/page_address.h"
#include "client/http/token.h"
#include "client/terminal/files.h"
#include "client/terminal/signals.h"
#include "common/base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    START_SECONDS = 60,
    STOP_SECONDS = 5,
    STOP_CHECK_MILLISECONDS = 100,
    LOG_HEAD_BYTES = 4096,
    OPEN_FOLDERS = 8
};

static const char *const ROLES[LOCAL_DAEMON_COUNT] = {"sampler", "recommender"};

/* Says where the daemons listen. The guard holds flock on it until they have ended. Their command
 * holds lockf, which no child inherits, until it tells them to end or is killed. */
static const char ADDRESS_FILE[] = "daemons.url";

typedef struct {
    char folder[PATH_MAX];
    bool temporary;
    const LocalDaemons *daemons;
    int address;
    int logs[LOCAL_DAEMON_COUNT];
    /* The ends of a pipe for each daemon's --ready-fd. */
    int ready_readers[LOCAL_DAEMON_COUNT];
    int ready_writers[LOCAL_DAEMON_COUNT];
} Site;

static void close_each(const int descriptors[LOCAL_DAEMON_COUNT]) {
    for (size_t i = 0; i < LOCAL_DAEMON_COUNT && descriptors[i] >= 0; i++) {
        close(descriptors[i]);
    }
}

/* The settings of a deployed daemon, such as its token file, are not meant for these. */
static void drop_our_variables(void) {
    char **kept = environ;
    for (char **variable = environ; *variable != NULL; variable++) {
        if (strncmp(*variable, "BLINDPICK_", strlen("BLINDPICK_")) != 0) {
            *kept++ = *variable;
        }
    }
    *kept = NULL;
}

static _Noreturn void become_daemon(const Site *site, size_t which) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(site->logs[which], STDOUT_FILENO);
    dup2(site->logs[which], STDERR_FILENO);
    drop_our_variables();
    const char *const token_file = site->daemons->token_files[which];
    char program[32];
    char database[PATH_MAX + 32];
    snprintf(program, sizeof program, "blindpick-%s", ROLES[which]);
    snprintf(database, sizeof database, "%s/%s.db", site->folder, ROLES[which]);
    char ready[16];
    snprintf(ready, sizeof ready, "%d", site->ready_writers[which]);
    fcntl(site->ready_writers[which], F_SETFD, 0); /* so that it outlives exec */
    const char *const words[] = {
        program,    "--listen",   "127.0.0.1:0", "--db",
        database,   "--ready-fd", ready,         site->temporary ? NULL : "--token-file",
        token_file, NULL};

    char beside[PATH_MAX + sizeof program] = "";
    if (readlink("/proc/self/exe", beside, PATH_MAX) > 0) {
        memcpy(strrchr(beside, '/') + 1, program, sizeof program);
        execv(beside, (char *const *)words);
    }
    execvp(program, (char *const *)words);
    fprintf(stderr, "cannot run %s from beside blindpick or from PATH: %s\n", program,
            strerror(errno));
    _exit(EXIT_FAILED);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place) {
    (void)status, (void)type, (void)place;
    return remove(path);
}

static void clear_site(const Site *site) {
    if (site->temporary) {
        nftw(site->folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    }
}

static bool has_ended(pid_t *child) {
    if (*child > 0 && waitpid(*child, NULL, WNOHANG) != 0) {
        *child = 0;
    }
    return *child <= 0;
}

static void end_daemon(pid_t *child) {
    if (has_ended(child)) {
        return;
    }
    kill(*child, SIGTERM);
    const double deadline = clock_seconds() + STOP_SECONDS;
    while (!has_ended(child) && clock_seconds() < deadline) {
        signals_wait(deadline - clock_seconds());
    }
    if (*child > 0) {
        kill(*child, SIGKILL);
        waitpid(*child, NULL, 0);
    }
}

static _Noreturn void guard(const Site *site) {
    pid_t children[LOCAL_DAEMON_COUNT];
    for (size_t i = 0; i < LOCAL_DAEMON_COUNT; i++) {
        children[i] = fork();
        if (children[i] == 0) {
            become_daemon(site, i);
        }
    }
    close_each(site->ready_writers);
    while (signals_stop_request() == STOP_NOT_ASKED && !has_ended(&children[0]) &&
           !has_ended(&children[1])) {
        signals_wait(INFINITY);
    }
    for (size_t i = 0; i < LOCAL_DAEMON_COUNT; i++) {
        end_daemon(&children[i]);
    }
    clear_site(site);
    _exit(EXIT_OK);
}

static int open_in(const char *folder, const char *name, int flags) {
    char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return open(path, flags | O_CLOEXEC, 0600);
}

/* Another command that reads the folder has its daemons there for a moment. */
static bool claim_address(Site *site, Error *error) {
    const double deadline = clock_seconds() + STOP_SECONDS;
    while (flock(site->address, LOCK_EX | LOCK_NB) != 0) {
        if (clock_seconds() > deadline || signals_stop_request() != STOP_NOT_ASKED) {
            return FAIL(error, ERROR_BUSY, "another command is using %s", site->folder);
        }
        signals_wait(0.02);
    }
    return ftruncate(site->address, 0) == 0 ||
           FAIL(error, ERROR_INTERNAL, "cannot write in %s: %s", site->folder, strerror(errno));
}

static bool prepare_site(Site *site, const char *folder, Error *error) {
    const char *const parent = getenv("TMPDIR");
    if (folder != NULL) {
        snprintf(site->folder, sizeof site->folder, "%s", folder);
    } else {
        snprintf(site->folder, sizeof site->folder, "%s/blindpick-XXXXXX",
                 parent == NULL || *parent == '\0' ? "/tmp" : parent);
        site->temporary = mkdtemp(site->folder) != NULL;
    }
    if (folder != NULL || site->temporary) {
        site->address = open_in(site->folder, ADDRESS_FILE, O_WRONLY | O_CREAT);
    }
    bool ok = site->address >= 0;
    if (ok && !claim_address(site, error)) {
        return false;
    }
    for (size_t i = 0; ok && i < LOCAL_DAEMON_COUNT; i++) {
        char name[32];
        snprintf(name, sizeof name, "%s.log", ROLES[i]);
        site->logs[i] = open_in(site->folder, name, O_RDWR | O_CREAT | O_TRUNC | O_APPEND);
        ok = site->logs[i] >= 0;
    }
    return ok ||
           FAIL(error, ERROR_INTERNAL, "cannot write in %s: %s", site->folder, strerror(errno));
}

static void name_token_files(LocalDaemons *daemons, const char *folder) {
    for (size_t i = 0; folder != NULL && i < LOCAL_DAEMON_COUNT; i++) {
        snprintf(daemons->token_files[i], sizeof daemons->token_files[i], "%s/%s.token", folder,
                 ROLES[i]);
    }
}

/* A file of one line serves the daemon and its callers alike. */
static bool write_tokens(const LocalDaemons *daemons, Error *error) {
    bool ok = true;
    for (size_t i = 0; ok && i < LOCAL_DAEMON_COUNT && daemons->token_files[i][0] != '\0'; i++) {
        Buffer line = {0};
        ok = token_make(&line, error);
        buffer_add_string(&line, " admin\n");
        ok = ok && buffer_ok(&line, error) &&
             file_write(daemons->token_files[i], buffer_text(&line), error);
        buffer_free(&line);
    }
    return ok;
}

static bool open_pipes(Site *site, Error *error) {
    for (size_t i = 0; i < LOCAL_DAEMON_COUNT; i++) {
        int ends[2];
        if (pipe2(ends, O_CLOEXEC) != 0) {
            return FAIL(error, ERROR_INTERNAL, "cannot make a pipe: %s", strerror(errno));
        }
        site->ready_readers[i] = ends[0];
        site->ready_writers[i] = ends[1];
    }
    return true;
}

/* False if the daemon ends without a word. The line is one short write, so it comes whole. The wait
 * is in steps because a signal may go to another thread, and then does not end it. */
static bool read_url(int reader, double deadline, char *url, size_t room) {
    struct pollfd wanted = {.fd = reader, .events = POLLIN};
    while (poll(&wanted, 1, STOP_CHECK_MILLISECONDS) <= 0) {
        if (clock_seconds() > deadline || signals_stop_request() == STOP_NOW) {
            return false;
        }
    }
    const ssize_t size = read(reader, url, room);
    url[size > 0 ? size - 1 : 0] = '\0';
    return size > 0;
}

/* Quotes the daemon's last words, if it had any. */
static void blame(const Site *site, size_t which, Error *error) {
    char head[LOG_HEAD_BYTES];
    const ssize_t size = pread(site->logs[which], head, sizeof head, 0);
    for (Text rest = {head, size > 0 ? (size_t)size : 0}; rest.size > 0;) {
        const Text line = file_next_line(&rest);
        error_set(error, ERROR_INTERNAL, "the %s did not start: %.*s", ROLES[which], (int)line.size,
                  line.data);
    }
}

/* When one fails, the guard stops the other, which is then either ready or silent. */
static bool await_urls(LocalDaemons *daemons, const Site *site, Error *error) {
    const double deadline = clock_seconds() + START_SECONDS;
    bool ok = true;
    for (size_t i = 0; i < LOCAL_DAEMON_COUNT; i++) {
        if (!read_url(site->ready_readers[i], deadline, daemons->urls[i],
                      sizeof daemons->urls[i])) {
            ok = ok && FAIL(error, ERROR_INTERNAL, "the daemons did not start");
            blame(site, i, error);
        }
    }
    return ok;
}

static bool publish_address(LocalDaemons *daemons, const char *folder, Error *error) {
    daemons->address = open_in(folder, ADDRESS_FILE, O_WRONLY);
    return (dprintf(daemons->address, "%s\n%s\n", daemons->urls[0], daemons->urls[1]) > 0 &&
            lockf(daemons->address, F_TLOCK, 0) == 0) ||
           FAIL(error, ERROR_INTERNAL, "cannot write in %s: %s", folder, strerror(errno));
}

static void point_at(Remote *remote, const LocalDaemons *daemons, size_t which) {
    remote->url = daemons->urls[which];
    remote->url_given = true;
    remote->token_file =
        daemons->token_files[which][0] == '\0' ? NULL : daemons->token_files[which];
    remote->token_variable = NULL;
}

static void connect_to(const LocalDaemons *daemons, const char *folder,
                       ClientConnection *connection) {
    connection->own_folder = folder;
    point_at(&connection->sampler, daemons, 0);
    point_at(&connection->recommender, daemons, 1);
}

bool local_daemons_start(LocalDaemons *daemons, const char *folder, ClientConnection *connection,
                         Error *error) {
    Site site = {.daemons = daemons,
                 .address = -1,
                 .logs = {-1, -1},
                 .ready_readers = {-1, -1},
                 .ready_writers = {-1, -1}};
    name_token_files(daemons, folder);
    bool ok = prepare_site(&site, folder, error) && write_tokens(daemons, error) &&
              open_pipes(&site, error);
    if (ok) {
        daemons->guard = signals_fork_guard("bp-daemons");
        if (daemons->guard == 0) {
            guard(&site);
        }
        ok = daemons->guard > 0 ||
             FAIL(error, ERROR_INTERNAL, "cannot start a process: %s", strerror(errno));
    }
    if (!ok) {
        clear_site(&site);
    }
    close_each(site.ready_writers);
    ok = ok && await_urls(daemons, &site, error);
    if (site.address >= 0) {
        close(site.address);
    }
    ok = ok && publish_address(daemons, site.folder, error);
    close_each(site.ready_readers);
    close_each(site.logs);
    connect_to(daemons, folder, connection);
    return ok;
}

bool local_daemons_were_in(const char *folder) {
    const int log = open_in(folder, "recommender.log", O_RDONLY);
    const int file = log >= 0 ? log : open_in(folder, "recommender.db", O_RDONLY);
    return file >= 0 && close(file) == 0;
}

bool local_daemons_join(LocalDaemons *daemons, const char *folder, ClientConnection *connection) {
    const int address = open_in(folder, ADDRESS_FILE, O_RDONLY);
    if (address < 0) {
        return false;
    }
    char text[sizeof daemons->urls + 1] = "";
    const bool is_running = lockf(address, F_TEST, 0) != 0 &&
                            read(address, text, sizeof text - 1) > 0 &&
                            sscanf(text, "%31s %31s", daemons->urls[0], daemons->urls[1]) == 2;
    close(address);
    if (is_running) {
        name_token_files(daemons, folder);
        connect_to(daemons, folder, connection);
    }
    return is_running;
}

void local_daemons_stop(LocalDaemons *daemons) {
    if (daemons->address > 0) {
        close(daemons->address);
        daemons->address = 0;
    }
    if (daemons->guard > 0) {
        kill(daemons->guard, SIGTERM);
        waitpid(daemons->guard, NULL, 0);
        daemons->guard = 0;
    }
}

bool local_daemons_serve(LocalDaemons *daemons, const ClientConnection *connection,
                         const char *experiment, const Parameters *question, Error *error) {
    FILE *const stream = connection->json ? stderr : stdout;
    Buffer address = {0};
    const bool ok = page_address(connection, experiment, question, stream, &address, error);
    if (ok) {
        fprintf(stream, "\nThe results page is at %s until Ctrl-C.\n", address.data);
        fflush(stream);
    }
    buffer_free(&address);
    if (!ok) {
        return false;
    }
    while (signals_stop_request() == STOP_NOT_ASKED) {
        if (has_ended(&daemons->guard)) {
            return FAIL(error, ERROR_INTERNAL, "a daemon has stopped");
        }
        signals_wait(INFINITY);
    }
    return true;
}
