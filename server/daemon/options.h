/* A daemon's flags. Each is read from the command line, or else from BLINDPICK_<FLAG>. */
#ifndef BLINDPICK_DAEMON_OPTIONS_H
#define BLINDPICK_DAEMON_OPTIONS_H

#include "server/daemon/daemon.h"
#include "server/http/server.h"

typedef enum {
    ACTION_SERVE,
    ACTION_COPY,
    ACTION_HELP,
    ACTION_VERSION
} Action;

/* It borrows from the arguments, the environment and itself: do not copy it. */
typedef struct {
    Action action;
    ServerSettings server;
    const char *database; /* these two may hold a password */
    const char *copy_to;
    size_t cache_bytes;
    char default_database[64];
} Options;

/* No error quotes a flag's value. */
bool options_read(const Daemon *daemon, int argc, char **argv, Options *options, Error *error);

void options_print_help(const Daemon *daemon);

#endif
