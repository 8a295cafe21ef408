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

/* Says where the daemons listen. Two of its bytes are locked, in the way that no child inherits and
 * that ends with the process. */
static const char ADDRESS_FILE[] = "daemons.url";

typedef enum {
    /* Shared by the commands that use the daemons. Whoever starts or ends them holds it alone. */
    LOCK_OF_USERS,
    LOCK_OF_GUARD /* for as long as there are daemons */
} AddressLock;

static const double LOCK_CHECK_SECONDS = 0.02;

typedef struct {
    char folder[PATH_MAX];
    bool temporary;
    const LocalDaemons *daemons;
    int logs[LOCAL_DAEMON_COUNT];
    /* The ends of a pipe for each daemon's --ready-fd. */
    int ready_readers[LOCAL_DAEMON_COUNT];
    int ready_writers[LOCAL_DAEMON_COUNT];
} Site;

/* `type` is F_RDLCK, F_WRLCK or F_UNLCK, here and below. */
static bool set_lock(const LocalDaemons *daemons, AddressLock which, short type) {
    struct flock lock = {.l_type = type, .l_start = which, .l_len = 1};
    return fcntl(daemons->address, F_SETLK, &lock) == 0;
}

/* That of another process. */
static int lock_type(const LocalDaemons *daemons, AddressLock which) {
    struct flock lock = {.l_type = F_WRLCK, .l_start = which, .l_len = 1};
    return fcntl(daemons->address, F_GETLK, &lock) == 0 ? lock.l_type : F_UNLCK;
}

static bool has_guard(const LocalDaemons *daemons) {
    return lock_type(daemons, LOCK_OF_GUARD) != F_UNLCK;
}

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

/* The signal only says that its own command has left. It may long outlive that, so it keeps none of
 * its pipes or locks. */
static _Noreturn void guard(const Site *site) {
    const LocalDaemons *const daemons = site->daemons;
    if (!set_lock(daemons, LOCK_OF_GUARD, F_WRLCK)) {
        _exit(EXIT_FAILED);
    }
    pid_t children[LOCAL_DAEMON_COUNT];
    for (size_t i = 0; i < LOCAL_DAEMON_COUNT; i++) {
        children[i] = fork();
        if (children[i] == 0) {
            become_daemon(site, i);
        }
    }
    close_range(0, (unsigned)daemons->address - 1, 0);
    closefrom(daemons->address + 1);
    while (!has_ended(&children[0]) && !has_ended(&children[1])) {
        const bool is_left = signals_stop_request() != STOP_NOT_ASKED;
        if (is_left && set_lock(daemons, LOCK_OF_USERS, F_WRLCK)) {
            break;
        }
        signals_wait(is_left ? LOCK_CHECK_SECONDS : INFINITY);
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

static bool fail_to_write(const Site *site, Error *error) {
    return FAIL(error, ERROR_INTERNAL, "cannot write in %s: %s", site->folder, strerror(errno));
}

static bool open_address(LocalDaemons *daemons, Site *site, const char *folder, Error *error) {
    const char *const parent = getenv("TMPDIR");
    if (folder != NULL) {
        snprintf(site->folder, sizeof site->folder, "%s", folder);
    } else {
        snprintf(site->folder, sizeof site->folder, "%s/blindpick-XXXXXX",
                 parent == NULL || *parent == '\0' ? "/tmp" : parent);
        site->temporary = mkdtemp(site->folder) != NULL;
    }
    const int file = folder != NULL || site->temporary
                         ? open_in(site->folder, ADDRESS_FILE, O_RDWR | O_CREAT)
                         : -1;
    if (file >= 0) { /* It must not stand in for a standard stream that was closed. */
        daemons->address = fcntl(file, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        close(file);
    }
    return daemons->address > 0 || fail_to_write(site, error);
}

static bool read_address(LocalDaemons *daemons) {
    char text[sizeof daemons->urls + 1] = "";
    return pread(daemons->address, text, sizeof text - 1, 0) > 0 &&
           sscanf(text, "%31s %31s", daemons->urls[0], daemons->urls[1]) == 2;
}

/* Waits while daemons are starting or ending. Then it joins those that another command uses, or
 * holds the users' lock alone. */
static bool await_turn(LocalDaemons *daemons, const Site *site, bool *has_joined, Error *error) {
    const double deadline = clock_seconds() + START_SECONDS;
    while (clock_seconds() < deadline && signals_stop_request() == STOP_NOT_ASKED) {
        const bool is_alone = set_lock(daemons, LOCK_OF_USERS, F_WRLCK);
        *has_joined = !is_alone && set_lock(daemons, LOCK_OF_USERS, F_RDLCK) &&
                      has_guard(daemons) && read_address(daemons);
        if (*has_joined || (is_alone && !has_guard(daemons))) {
            return true;
        }
        set_lock(daemons, LOCK_OF_USERS, F_UNLCK);
        signals_wait(LOCK_CHECK_SECONDS);
    }
    return FAIL(error, ERROR_BUSY, "another command is using %s", site->folder);
}

static bool clear_files(Site *site, Error *error) {
    bool ok = ftruncate(site->daemons->address, 0) == 0;
    for (size_t i = 0; ok && i < LOCAL_DAEMON_COUNT; i++) {
        char name[32];
        snprintf(name, sizeof name, "%s.log", ROLES[i]);
        site->logs[i] = open_in(site->folder, name, O_RDWR | O_CREAT | O_TRUNC | O_APPEND);
        ok = site->logs[i] >= 0;
    }
    return ok || fail_to_write(site, error);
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

static bool publish_address(const LocalDaemons *daemons, const Site *site, Error *error) {
    return (dprintf(daemons->address, "%s\n%s\n", daemons->urls[0], daemons->urls[1]) > 0 &&
            set_lock(daemons, LOCK_OF_USERS, F_RDLCK)) ||
           fail_to_write(site, error);
}

static bool start_guard(LocalDaemons *daemons, Site *site, Error *error) {
    bool ok = clear_files(site, error) && write_tokens(daemons, error) && open_pipes(site, error);
    if (ok) {
        daemons->guard = signals_fork_guard("bp-daemons");
        if (daemons->guard == 0) {
            guard(site);
        }
        ok = daemons->guard > 0 ||
             FAIL(error, ERROR_INTERNAL, "cannot start a process: %s", strerror(errno));
    }
    close_each(site->ready_writers);
    ok = ok && await_urls(daemons, site, error) && publish_address(daemons, site, error);
    close_each(site->ready_readers);
    close_each(site->logs);
    return ok;
}

static void point_at(Remote *remote, const LocalDaemons *daemons, size_t which) {
    remote->url = daemons->urls[which];
    remote->url_given = true;
    remote->token_file =
        daemons->token_files[which][0] == '\0' ? NULL : daemons->token_files[which];
    remote->token_variable = NULL;
}

bool local_daemons_start(LocalDaemons *daemons, const char *folder, ClientConnection *connection,
                         Error *error) {
    Site site = {
        .daemons = daemons, .logs = {-1, -1}, .ready_readers = {-1, -1}, .ready_writers = {-1, -1}};
    name_token_files(daemons, folder);
    bool has_joined = false;
    const bool ok = open_address(daemons, &site, folder, error) &&
                    await_turn(daemons, &site, &has_joined, error) &&
                    (has_joined || start_guard(daemons, &site, error));
    if (daemons->guard <= 0) {
        clear_site(&site);
    }
    connection->own_folder = folder;
    point_at(&connection->sampler, daemons, 0);
    point_at(&connection->recommender, daemons, 1);
    return ok;
}

bool local_daemons_were_in(const char *folder) {
    const int log = open_in(folder, "recommender.log", O_RDONLY);
    const int file = log >= 0 ? log : open_in(folder, "recommender.db", O_RDONLY);
    return file >= 0 && close(file) == 0;
}

void local_daemons_stop(LocalDaemons *daemons) {
    if (daemons->address <= 0) {
        return;
    }
    set_lock(daemons, LOCK_OF_USERS, F_UNLCK);
    if (daemons->guard > 0) {
        kill(daemons->guard, SIGTERM);
    }
    while (has_guard(daemons) && lock_type(daemons, LOCK_OF_USERS) != F_RDLCK) {
        signals_wait(LOCK_CHECK_SECONDS);
    }
    if (daemons->guard > 0 && !has_guard(daemons)) {
        waitpid(daemons->guard, NULL, 0);
    }
    close(daemons->address);
    daemons->address = daemons->guard = 0;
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
        if (!has_guard(daemons)) {
            return FAIL(error, ERROR_INTERNAL, "a daemon has stopped");
        }
        signals_wait(1);
    }
    return true;
}
