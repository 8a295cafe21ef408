/* The experiment that a command about gold, checks or labels is for: by its name, or by the folder
 * of a run. Such a run may have given its tasks pseudonyms, which people are not shown. */
#ifndef BLINDPICK_TRUTH_SUBJECT_H
#define BLINDPICK_TRUTH_SUBJECT_H

#include "client/run/folder/run_folder.h"

/* Start from {0}. It must stay in place. */
typedef struct {
    ClientConnection connection;
    const char *name;
    RunFolder run;
    Parameters question; /* of the recommendation; a run adds its own */
    /* private */
    json_t *pseudonyms; /* by the task's line, or NULL */
    json_t *lines;      /* by pseudonym */
} Subject;

/* connection_parse, with --state after the command's own options. NAME is taken off the operands.
 */
bool subject_parse(Subject *subject, const Command *command, int argc, char **argv,
                   const OptionGroup *groups, size_t group_count, Arguments *arguments);

bool subject_open(Subject *subject, Error *error);

/* Closes it, whether or not it was opened, and reports the error, if any. */
ExitCode subject_finish(Subject *subject, bool ok, Error *error);

static inline bool subject_hides_tasks(const Subject *subject) {
    return subject->pseudonyms != NULL;
}

/* What people call the recommender's task, and the other way round. */
const char *subject_shown_task(const Subject *subject, const char *task);
const char *subject_stored_task(const Subject *subject, const char *shown);

/* The reply of /checks, to be released with json_decref. */
bool subject_fetch_checks(Subject *subject, uint64_t count, json_t **reply, Error *error);

/* An answer in a reply, as text. */
void answer_write_text(Buffer *out, const json_t *answer);

/* Appends all of "gold" or "labels" as CSV. With `csv` NULL it prints each page as JSON. */
bool subject_fetch_list(Subject *subject, const char *list, Buffer *csv, Error *error);

/* Prints either, by --json. */
bool subject_print_list(Subject *subject, const char *list, Error *error);

#endif
