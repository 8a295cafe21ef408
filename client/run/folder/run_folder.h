/* Reaches the recommender of a run through its folder, for the commands that take --state. The
 * sampler hears nothing of it.
 *
 *     RunFolder run = {0};
 *     const Option options[] = {run_folder_option(&run), ...};
 *     ...parse, with NAME optional...
 *     const char *name = arguments.operands[0];
 *     ok = run_folder_open(&run, &connection, &name, &query, &error) && ...;
 *     run_folder_close(&run, &connection);
 */
#ifndef BLINDPICK_FOLDER_RUN_FOLDER_H
#define BLINDPICK_FOLDER_RUN_FOLDER_H

#include "client/http/local_daemons.h"

typedef struct {
    const char *path; /* NULL without --state */
    /* private */
    json_t *record;
    LocalDaemons daemons;
} RunFolder;

Option run_folder_option(RunFolder *run);

/* Does nothing without --state. Otherwise it points the connection at the run's recommender, which
 * it starts if need be, and sets a NULL `name` to the run's experiment. A `query` for the
 * recommendation, which may be NULL, gains what the run itself asked with and the query lacks.
 * The recommender gains what the journal has and it lacks. Close it also after a failure. */
bool run_folder_open(RunFolder *run, ClientConnection *connection, const char **name,
                     Parameters *query, Error *error);

/* Sentences on how the run went, for its report: an array of strings, which the folder owns. NULL
 * without --state. */
const json_t *run_folder_notes(const RunFolder *run);

void run_folder_close(RunFolder *run, ClientConnection *connection);

#endif
