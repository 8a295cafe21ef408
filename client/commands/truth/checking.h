/* A person checks tasks in a terminal: one task and its answers, and the truth with one key. */
#ifndef BLINDPICK_TRUTH_CHECKING_H
#define BLINDPICK_TRUTH_CHECKING_H

#include "client/commands/truth/subject.h"

/* Until they quit or no task is left. Each check is stored at once. Call signals_catch first. */
bool checking_run(Subject *subject, Error *error);

/* The subject's recommendation with its display, to be released with json_decref. */
bool checking_recommend(Subject *subject, json_t **recommendation, Error *error);

#endif
