#include "client/run/trials/job.h"

#include "client/run/trials/capture.h"
#include "client/run/trials/score_line.h"
#include "client/terminal/signals.h"
#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/estimate/summary/reward.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <sysexits.h>
#include <unistd.h>

enum {
    GRACE_SECONDS = 2,
    POLL_MILLISECONDS = 50, /* a signal that comes just before a poll does not end it */
    CHILD_LIST_BYTES = 4096
};

struct JobReport {
    TrialOutcome outcome; /* as things stand, should the guard be killed */
    bool has_ended;       /* the guard lived to try the journal */
    bool is_settled;      /* in the journal */
    Error error;          /* of the kind ERROR_NONE where there is none */
};

/* One pass, so that an id which holds "{task}" stays as it is. */
static void substitute(Buffer *out, const char *word, const Trial *trial) {
    while (*word != '\0') {
        if (strncmp(word, "{arm}", strlen("{arm}")) == 0) {
            buffer_add_string(out, trial->arm);
            word += strlen("{arm}");
        } else if (strncmp(word, "{task}", strlen("{task}")) == 0) {
            buffer_add_string(out, trial->task);
            word += strlen("{task}");
        } else {
            buffer_add(out, word++, 1);
        }
    }
    buffer_add(out, "", 1);
}

static int spawn_words(char *const *words, const Capture *out, const Capture *err, pid_t *child) {
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&files);
    posix_spawnattr_init(&attributes);
    const bool ready =
        posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0) == 0 &&
        posix_spawn_file_actions_adddup2(&files, out->writer, STDOUT_FILENO) == 0 &&
        posix_spawn_file_actions_adddup2(&files, err->writer, STDERR_FILENO) == 0 &&
        posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1) == 0 &&
        posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP) == 0;
    const int problem =
        ready ? posix_spawnp(child, words[0], &files, &attributes, words, environ) : ENOMEM;
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return problem;
}

static const char *advice_for(int problem, const char *program) {
    if (problem == ENOEXEC) {
        return "; a script needs a first line such as #!/bin/sh";
    }
    if (problem == ENOENT && strchr(program, ' ') != NULL) {
        return "; there is no shell, so give each word separately";
    }
    if (problem == ENOENT && access(program, F_OK) == 0) {
        return strchr(program, '/') == NULL ? "; put ./ before it"
                                            : "; its first line names a program that is missing";
    }
    return problem == EACCES ? "; is it executable?" : "";
}

static bool spawn(const TrialCommand *command, const Trial *trial, const Capture *out,
                  const Capture *err, pid_t *child, Error *error) {
    Buffer text = {0};
    size_t count = 0;
    do {
        substitute(&text, command->words[count], trial);
    } while (command->words[++count] != NULL);
    char **const words =
        buffer_ok(&text, error) ? memory_new(count + 1, sizeof *words, error) : NULL;
    bool ok = words != NULL;
    if (ok) {
        words[0] = text.data;
        for (size_t i = 1; i < count; i++) {
            words[i] = strchr(words[i - 1], '\0') + 1;
        }
        const int problem = spawn_words(words, out, err, child);
        ok = problem == 0 || FAIL(error, ERROR_UNREADABLE, "cannot run %s: %s%s", words[0],
                                  strerror(problem), advice_for(problem, words[0]));
    }
    free(words);
    buffer_free(&text);
    return ok;
}

/* The guard adopts whatever the command leaves behind, so this reaches a process that has left the
 * command's group too. */
static void signal_descendants(pid_t leader, int number) {
    kill(-leader, number);
    char list[CHILD_LIST_BYTES] = "";
    const int file = open("/proc/thread-self/children", O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        return;
    }
    if (read(file, list, sizeof list - 1) > 0) {
        /* A space follows each id, so one that was cut short is left for the next call. */
        char *end = list;
        for (long child = strtol(end, &end, 10); child > 0 && *end == ' ';
             child = strtol(end, &end, 10)) {
            kill((pid_t)child, number);
        }
    }
    close(file);
}

static bool has_descendants(void) {
    pid_t ended = 0;
    do {
        ended = waitpid(-1, NULL, WNOHANG);
    } while (ended > 0);
    return ended == 0;
}

/* It gives up in the end, since one of them may belong to another user. */
static void end_descendants(pid_t leader) {
    const double started = clock_seconds();
    if (has_descendants()) {
        signal_descendants(leader, SIGTERM);
    }
    while (has_descendants() && clock_seconds() < started + 2 * GRACE_SECONDS) {
        if (clock_seconds() >= started + GRACE_SECONDS) {
            signal_descendants(leader, SIGKILL);
        }
        signals_wait(0.02);
    }
}

static bool has_exited(pid_t child, int *status) {
    pid_t ended = 0;
    do {
        ended = waitpid(-1, status, WNOHANG);
    } while (ended > 0 && ended != child);
    return ended == child;
}

/* False if the command is still running. */
static bool await_exit(pid_t child, double deadline, Capture *out, Capture *err, int *status) {
    while (true) {
        const bool exited = has_exited(child, status);
        capture_read(out);
        capture_read(err);
        if (exited || signals_stop_request() != STOP_NOT_ASKED || clock_seconds() >= deadline) {
            return exited;
        }
        struct pollfd streams[] = {{out->reader, POLLIN, 0}, {err->reader, POLLIN, 0}};
        if (out->reader < 0 && err->reader < 0) {
            signals_wait(deadline - clock_seconds());
        } else {
            poll(streams, COUNT_OF(streams), POLL_MILLISECONDS);
        }
    }
}

static bool check_status(int status, Error *failure) {
    if (WIFSIGNALED(status)) {
        return FAIL(failure, ERROR_INVALID, "ended by signal %d", WTERMSIG(status));
    }
    return WEXITSTATUS(status) == 0 ||
           FAIL(failure, ERROR_INVALID, "exit status %d", WEXITSTATUS(status));
}

/* The recommender would refuse such a score at every sitting. */
static bool check_range(const Settings *settings, TrialOutcome *outcome) {
    return isnan(outcome->score) || reward_is_in_range(settings, outcome->score) ||
           FAIL(&outcome->failure, ERROR_INVALID, "its score %.17g is outside the range %g to %g",
                outcome->score, settings->reward_range[0], settings->reward_range[1]);
}

static void mind(const TrialCommand *command, pid_t child, Capture *out, Capture *err,
                 TrialOutcome *result) {
    const double started = clock_seconds();
    int status = 0;
    const bool exited = await_exit(child, started + command->timeout, out, err, &status);
    TrialOutcome outcome = {TRIAL_FAILED, .seconds = clock_seconds() - started};
    (command->prints_answer ? answer_line_read : score_line_read)(capture_last_line(out), &outcome);
    const bool has_succeeded =
        exited ? check_status(status, &outcome.failure)
               : FAIL(&outcome.failure, ERROR_INVALID, "timed out after %g s", command->timeout);
    outcome.score = has_succeeded && check_range(command->settings, &outcome) ? outcome.score : NAN;
    const Text complaint = capture_last_line(err);
    if (!isnan(outcome.score)) {
        outcome.end = TRIAL_SCORED;
    } else if (exited && WIFEXITED(status) && WEXITSTATUS(status) == EX_TEMPFAIL) {
        outcome.end = TRIAL_DEFERRED;
    } else if (!has_succeeded && signals_stop_request() != STOP_NOT_ASKED) {
        /* When a machine shuts down, SIGTERM comes to the command too. That is not its failure. */
        outcome.end = TRIAL_CUT_SHORT;
    } else if (complaint.size > 0) {
        error_set(&outcome.failure, ERROR_INVALID, "%s (%.*s)", outcome.failure.detail,
                  TEXT_ARGS(complaint));
    }
    *result = outcome;
}

static void save_output(const TrialCommand *command, const Trial *trial, const char *stream,
                        const Capture *capture, const struct JobReport *report) {
    char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "%s/%" PRIu64 ".%s", command->output_folder, trial->round, stream);
    capture_save(capture, path, report->outcome.end == TRIAL_FAILED);
}

static _Noreturn void guard(const TrialCommand *command, const Trial *trial,
                            struct JobReport *report) {
    Capture out;
    Capture err;
    pid_t child = 0;
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    Error problem = {0};
    const bool has_started = capture_open(&out, &problem) && capture_open(&err, &problem) &&
                             journal_begin(command->journal, trial, &problem) &&
                             signals_stop_request() == STOP_NOT_ASKED &&
                             spawn(command, trial, &out, &err, &child, &problem);
    if (has_started) {
        report->outcome.end = TRIAL_CUT_SHORT;
        close(out.writer);
        close(err.writer);
        mind(command, child, &out, &err, &report->outcome);
    }
    report->is_settled = journal_settle(command->journal, trial, &report->outcome, &(Error){0});
    report->error = problem;
    report->has_ended = true;
    if (has_started) {
        save_output(command, trial, "out", &out, report);
        save_output(command, trial, "err", &err, report);
        end_descendants(child);
    }
    _exit(0);
}

static void make_idle(TrialJob *job) {
    munmap(job->report, sizeof *job->report);
    job->report = NULL;
    job->guard = 0;
}

bool job_start(TrialJob *job, const TrialCommand *command, const Trial *trial, Error *error) {
    struct JobReport *const report =
        mmap(NULL, sizeof *report, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (report == MAP_FAILED) {
        return FAIL(error, ERROR_NO_MEMORY, "out of memory");
    }
    report->outcome = (TrialOutcome){TRIAL_DEFERRED, .score = NAN, .seconds = NAN, .cost = NAN};
    error_set(&report->error, ERROR_INTERNAL, "the process that minds a trial was killed");
    *job = (TrialJob){signals_fork_guard("bp-trial"), *trial, report};
    if (job->guard == 0) {
        guard(command, trial, report);
    }
    if (job->guard < 0) {
        error_set(error, ERROR_INTERNAL, "cannot start a process: %s", strerror(errno));
        make_idle(job);
    }
    return job->guard > 0;
}

JobState job_poll(TrialJob *job, const TrialCommand *command, TrialOutcome *outcome, Error *error) {
    if (waitpid(job->guard, NULL, WNOHANG) == 0) {
        return JOB_RUNNING;
    }
    const struct JobReport *const report = job->report;
    *outcome = report->outcome;
    bool ok = report->error.kind == ERROR_NONE;
    if (!ok) {
        *error = report->error;
    }
    /* A guard that was killed may have been writing, so the next sitting sorts that out. */
    if (report->has_ended && !report->is_settled) {
        ok = journal_settle(command->journal, &job->trial, outcome, error) && ok;
    }
    make_idle(job);
    return ok ? JOB_ENDED : JOB_BROKEN;
}

void job_abandon(const TrialJob *job) {
    kill(job->guard, SIGTERM);
}
