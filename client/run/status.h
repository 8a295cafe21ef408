/* How a run is going: a bar on a terminal, and in a log a line for each tenth. */
#ifndef BLINDPICK_CLIENT_RUN_STATUS_H
#define BLINDPICK_CLIENT_RUN_STATUS_H

#include "client/run/sitting.h"
#include "client/terminal/terminal.h"

typedef struct {
    ProgressBar bar; /* clear it before printing anything else */
    /* private */
    Sitting *sitting;
    double started;
    double next_refresh;
    size_t milestone;
} RunStatus;

RunStatus status_start(Sitting *sitting);

/* Now and then it also brings the recommender up to date. */
bool status_show(RunStatus *status, Error *error);

#endif
