/* A hash for each input of a run, by which a later sitting sees what has changed. They are a JSON
 * object by the inputs' names, and are stored, so the hash of an input never changes. */
#ifndef BLINDPICK_FOLDER_FINGERPRINTS_H
#define BLINDPICK_FOLDER_FINGERPRINTS_H

#include "client/run/request.h"

/* NULL on failure. Release the result with json_decref. */
json_t *fingerprints_take(const RunRequest *request, const IdTable *tasks, Error *error);

/* Appends, with commas, those of `names` whose input differs. A name stands for its options too, as
 * history does for history_drop. The list ends with NULL. */
void fingerprints_compare(json_t *these, json_t *those, const char *const *names, Buffer *changed);

/* One hash of all that decides which rounds are drawn. It leaves out what a user may change in
 * answer to scores or failures, such as the command. */
uint64_t fingerprints_of_draw(const json_t *prints, const RunRequest *request);

/* A folder of format 1 has its arms_per_task only as a hash. 0 if it has none. */
uint64_t fingerprints_find_arms_per_task(const json_t *prints);

#endif
