/* A sampler and a recommender of the command's own, on free loopback ports. A guard process starts
 * them, and stops them when the last command that uses them ends in any way, kill -9 included. */
#ifndef BLINDPICK_HTTP_LOCAL_DAEMONS_H
#define BLINDPICK_HTTP_LOCAL_DAEMONS_H

#include "client/http/connection.h"

#include <limits.h>
#include <sys/types.h>

enum {
    LOCAL_DAEMON_COUNT = 2
};

typedef struct {
    pid_t guard; /* 0 where they were joined */
    int address; /* a descriptor, whose lock keeps them running */
    char urls[LOCAL_DAEMON_COUNT][32];
    char token_files[LOCAL_DAEMON_COUNT][PATH_MAX + 32]; /* "" for none */
} LocalDaemons;

/* Starts both with their files in `folder`, which is borrowed, or joins those that another command
 * uses there, and points the connection at them.
 * Each gets a new token, which only the folder's owner can read. NULL stands for a temporary folder
 * that goes when they stop: such daemons are for made-up scores, and ask for no token. Call
 * signals_catch first. Start from {0}, and stop also after a failure. */
bool local_daemons_start(LocalDaemons *daemons, const char *folder, ClientConnection *connection,
                         Error *error);

/* Whether daemons have ever been started with their files in `folder`. */
bool local_daemons_were_in(const char *folder);

/* Returns when both have ended, or at once where another command still uses them. */
void local_daemons_stop(LocalDaemons *daemons);

/* Says where the experiment's page is. Returns on Ctrl-C or SIGTERM, or fails when a daemon ends.
 */
bool local_daemons_serve(LocalDaemons *daemons, const ClientConnection *connection,
                         const char *experiment, const Parameters *question, Error *error);

#endif
