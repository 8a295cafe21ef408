#include "client/run/folder/run_folder.h"

#include "client/http/reply.h"
#include "client/run/folder/catch_up.h"
#include "client/run/folder/record.h"
#include "client/terminal/signals.h"
#include "common/base/memory.h"

static const char NO_ENDING[] =
    "The folder does not say how the run ended: it may be going on, or have been cut short.";

Option run_folder_option(RunFolder *run) {
    return (Option){"state", "FOLDER", "the folder of a run, in place of NAME and the daemon",
                    .string = &run->path};
}

/* Arms to exclude add up. Any other value gives way to the query's own, and to one that it does not
 * go with. */
static bool gives_way(const char *name, const Parameters *query) {
    static const char *const RIVALS[][2] = {
        {"good_enough", "select"},  {"select", "good_enough"},    {"good_enough", "estimator"},
        {"versus", "estimator"},    {"task_count", "estimator"},  {"tolerance", "estimator"},
        {"threshold", "estimator"}, {"threshold", "good_enough"}, {"good_enough", "threshold"},
        {"task_count", "group"},
    };
    bool has_rival = strcmp(name, "exclude") != 0 && parameters_have(query, name);
    for (size_t i = 0; i < COUNT_OF(RIVALS); i++) {
        has_rival |= strcmp(name, RIVALS[i][0]) == 0 && parameters_have(query, RIVALS[i][1]);
    }
    return has_rival;
}

/* The question is a list of [name, value]. */
static void add_question(const json_t *question, Parameters *query) {
    const size_t own_count = query->count;
    for (size_t i = 0; i < json_array_size(question); i++) {
        const char *name = NULL;
        const char *value = NULL;
        if (json_unpack(json_array_get(question, i), "[ss]", &name, &value) == 0 &&
            !gives_way(name, &(Parameters){query->parts, .count = own_count})) {
            parameters_add(query, name, text_of(value));
        }
    }
}

static bool reach_recommender(RunFolder *run, ClientConnection *connection, Error *error) {
    Remote *const recommender = &connection->recommender;
    const char *const url = reply_string(run->record, "recommender");
    if (*url != '\0') {
        /* The token in hand is for the daemon that was named, and must not go to another. */
        if (recommender->url_given && strcmp(recommender->url, url) != 0) {
            return FAIL(error, ERROR_EXPERIMENT_EXISTS,
                        "the run in %s is on the recommender %s, not %s", run->path, url,
                        recommender->url);
        }
        recommender->url = url;
        return true;
    }
    if (!local_daemons_were_in(run->path)) {
        return true; /* a folder of format 1 does not say which daemons it was given */
    }
    signals_catch(STOP_NOW);
    return local_daemons_start(&run->daemons, run->path, connection, error);
}

bool run_folder_open(RunFolder *run, ClientConnection *connection, const char **name,
                     Parameters *query, Error *error) {
    if (run->path == NULL) {
        return true;
    }
    if (!record_read(run->path, &run->record, error)) {
        return false;
    }
    if (run->record == NULL) {
        return FAIL(error, ERROR_NOT_FOUND, "%s is not the folder of a run: it has no %s",
                    run->path, RUN_RECORD_FILE);
    }
    *name = *name != NULL ? *name : reply_string(run->record, "name");
    if (query != NULL) {
        add_question(json_object_get(run->record, "question"), query);
    }
    if (!reach_recommender(run, connection, error) ||
        !catch_up(connection, run->path, run->record, error)) {
        return false;
    }
    return json_object_get(run->record, "notes") != NULL ||
           json_object_set_new(run->record, "notes", json_pack("[s]", NO_ENDING)) == 0 ||
           FAIL(error, ERROR_NO_MEMORY, "out of memory");
}

const json_t *run_folder_notes(const RunFolder *run) {
    return json_object_get(run->record, "notes");
}

void run_folder_close(RunFolder *run, ClientConnection *connection) {
    connection_close(connection);
    local_daemons_stop(&run->daemons);
    json_decref(run->record);
    run->record = NULL;
}
