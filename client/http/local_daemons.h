/* A sampler and a recommender of the command's own, on free loopback ports. A guard process starts
 * them, and stops them when the command ends in any way, kill -9 included. */
#ifndef BLINDPICK_HTTP_LOCAL_DAEMONS_H
#define BLINDPICK_HTTP_LOCAL_DAEMONS_H

#include "client/http/connection.h"

#include <sys/types.h>

enum {
    LOCAL_DAEMON_COUNT = 2
};

typedef struct {
    pid_t guard;
    char urls[LOCAL_DAEMON_COUNT][32];
} LocalDaemons;

/* Starts both with their files in `folder`, and points the connection at them. NULL stands for a
 * temporary folder, which goes when they stop. Call signals_catch first. Start from {0}, and stop
 * also after a failure. */
bool local_daemons_start(LocalDaemons *daemons, const char *folder, ClientConnection *connection,
                         Error *error);

/* Whether daemons have ever been started with their files in `folder`. */
bool local_daemons_were_in(const char *folder);

/* Where another command's daemons are running in `folder`, points the connection at that
 * recommender and returns true. */
bool local_daemons_join(LocalDaemons *daemons, const char *folder, ClientConnection *connection);

/* Returns when both have ended. */
void local_daemons_stop(LocalDaemons *daemons);

/* Says where the experiment's page is. Returns on Ctrl-C or SIGTERM, or fails when a daemon ends.
 */
bool local_daemons_serve(LocalDaemons *daemons, const ClientConnection *connection,
                         const char *experiment, Error *error);

#endif
