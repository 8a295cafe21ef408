/* What only the run knows, beside the recommendation: why it ended, what it cost, what failed and
 * what it revealed. Release each result with json_decref; NULL means that memory ran out. */
#ifndef BLINDPICK_CLIENT_RUN_ACCOUNT_H
#define BLINDPICK_CLIENT_RUN_ACCOUNT_H

#include "client/run/loop.h"

/* An array of strings, for people. */
json_t *account_sentences(const Sitting *sitting, const LoopResult *result);

/* The member "run" of --json. `report` is its path, or NULL. */
json_t *account_json(const Sitting *sitting, const LoopResult *result, const char *report);

#endif
