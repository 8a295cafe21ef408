/* What the command line of `run` asks for. */
#ifndef BLINDPICK_CLIENT_RUN_REQUEST_H
#define BLINDPICK_CLIENT_RUN_REQUEST_H

#include "client/http/connection.h"
#include "client/run/trials/job.h"
#include "client/terminal/arm_files.h"

enum {
    MOST_JOBS = 1024,
    FIRST_FAILURES_ALLOWED = 8, /* while no trial has given a score */
    LATER_FAILURES_ALLOWED = 30
};

/* When to stop. A number that was not given is NaN. */
typedef struct {
    bool has_budget;
    uint64_t budget; /* without one, the most rounds that there can be */
    double max_spend;
    bool has_tolerance;
    uint64_t max_failures; /* in a row; 0 for the two limits above */
    bool retry_failed;
} Rules;

/* How many trials may run at once, and how long a provider is waited for. */
typedef struct {
    uint64_t jobs;
    uint64_t arm_jobs;     /* 0 for no limit */
    OptionList group_jobs; /* each "ARMS=N" */
    double retry_wait;
    double max_wait;
} Pacing;

/* It points into itself and into argv, so it must not move. */
typedef struct {
    ClientConnection connection;
    const char *folder;
    const char *name;
    const char *report_path;
    bool move;
    bool serve;

    ArmFiles files;
    OptionList named_arms;
    OptionList only;
    OptionList exclude;
    const char *versus;
    double max_price;         /* NaN for none */
    const char *price_weight; /* a number, "unknown" or NULL */
    bool reveal_weight;
    bool has_good_enough;
    bool has_threshold;
    const char *max_pulls;
    const char *goal;
    bool uses_bayes;

    const char *tasks_path;
    const char *group_column; /* then that file is a table */
    OptionList groups;        /* that the question is about */
    bool tells_task;          /* the command has {task} */
    bool hide_tasks;          /* from its own daemons too */
    bool reveal_tasks;
    bool finite;
    bool repeat;
    uint64_t arms_per_task; /* 0 to have it chosen */
    uint64_t seed;
    bool has_seed;

    const char *gold_path;
    const char *observed_path;
    TableFlags observed_flags;
    bool reveal_observed;

    bool steer;
    bool no_steer;
    uint64_t shortlists; /* or SHORTLISTS_UNLIMITED */

    Rules rules;
    Pacing pacing;
    TrialCommand command;

    Parameters form;     /* creates the experiment; the arms' files are still to be added */
    Parameters question; /* what is looked for: it goes with shortlists and recommendations */
    Parameters display;  /* what only the recommendation takes */
} RunRequest;

/* False when there is nothing to run: --help or a usage error has been printed, and `code` is set.
 * Release the request in either case. */
bool request_parse(RunRequest *request, const Command *command, int argc, char **argv,
                   ExitCode *code);

bool request_has_arms(const RunRequest *request);

static inline bool request_asks_verdict(const RunRequest *request) {
    return request->rules.has_tolerance || request->has_good_enough || request->has_threshold;
}

/* The price_weight to create the experiment with, or NULL for none. The number goes to another's
 * sampler only under --reveal-weight. */
const char *request_weight_for_sampler(const RunRequest *request, bool is_own);

void request_free(RunRequest *request);

#endif
