/* A score is in the journal before the recommender has it, and a run that is killed never sends it.
 * This does, for the commands that read a run's folder. */
#ifndef BLINDPICK_FOLDER_CATCH_UP_H
#define BLINDPICK_FOLDER_CATCH_UP_H

#include "client/http/connection.h"

/* Gives the recommender the scores and failures that it lacks, and the account of a sitting that
 * did not end. `record` is the folder's. Another's sampler hears nothing of it. */
bool catch_up(ClientConnection *connection, const char *folder, const json_t *record, Error *error);

#endif
