/* Where the daemons are and how to be let in: the options that every networked command shares. */
#ifndef BLINDPICK_CLIENT_HTTP_CONNECTION_H
#define BLINDPICK_CLIENT_HTTP_CONNECTION_H

#include "client/http/remote.h"

typedef enum {
    SIDE_SAMPLER = 1,
    SIDE_RECOMMENDER = 2,
    SIDE_BOTH = SIDE_SAMPLER | SIDE_RECOMMENDER
} Sides;

typedef struct {
    Remote sampler;
    Remote recommender;
    const char *own_folder; /* where the command's own daemons keep their tokens, or NULL */
    bool json;              /* --json */
} ClientConnection;

/* The defaults: loopback, with the tokens of the environment. Nothing is opened before a call. */
ClientConnection connection_default(void);

/* options_parse, with --json and the options for `sides` after the command's own. */
bool connection_parse(ClientConnection *connection, Sides sides, const Command *command, int argc,
                      char **argv, const OptionGroup *groups, size_t group_count,
                      Arguments *arguments);

Option connection_ca_option(const char **ca_file);

/* Makes the call and prints its reply: as it is under --json, else through `show`. Where `reply` is
 * not NULL it gets the parsed reply, to be released with json_decref. */
typedef bool (*ReplyPrinter)(const RemoteCall *call, const json_t *reply, Error *error);
bool connection_show(const ClientConnection *connection, Remote *remote, const RemoteCall *call,
                     ReplyPrinter show, json_t **reply, Error *error);

/* A recommender knows only what has been relayed to it. Says so where that may be the cause. */
void connection_suggest_relay(Error *error);

void connection_close(ClientConnection *connection);

/* Closes the connection and reports the error, if any. */
ExitCode connection_finish(ClientConnection *connection, bool ok, const Error *error);

#endif
