/* The two daemons as seen over HTTP. Each side has its own connection and its own token, and no
 * redirect is followed, so a token reaches only the daemon that it was given for. */
#ifndef BLINDPICK_CLIENT_HTTP_REMOTE_H
#define BLINDPICK_CLIENT_HTTP_REMOTE_H

#include "client/http/call.h"

#include <jansson.h>

/* Leaves the body of a 2xx reply in remote->reply, until the next call. A problem document becomes
 * the Error of the same kind, and a daemon that cannot be reached is ERROR_BUSY. STOP_NOW ends it.
 */
bool remote_call(Remote *remote, const RemoteCall *call, Error *error);

/* The same, and parses the reply, which the caller releases with json_decref. */
bool remote_call_json(Remote *remote, const RemoteCall *call, json_t **reply, Error *error);

/* Calls `visit` with each page of a reply that has `next`, while remote->reply holds its text. */
typedef bool (*ItemVisitor)(void *context, json_t *item, Error *error);
bool remote_pages(Remote *remote, const RemoteCall *call, ItemVisitor visit, void *context,
                  Error *error);

/* The same for each item of a paged list, in which `member` holds the items. */
bool remote_list(Remote *remote, const char *path, const char *member, ItemVisitor visit,
                 void *context, Error *error);

/* The same for the rows of a recommender's export, whose `path` is under the experiment. */
bool remote_export(Remote *remote, const char *experiment, const char *path, ItemVisitor visit,
                   void *context, Error *error);

/* Another connection to the same daemon, for a thread that blocks SIGPIPE. It gets the token from
 * `remote`, since a pipe can be read only once. Close it also after a failure. */
bool remote_copy_for_thread(Remote *remote, Remote *copy, Error *error);

void remote_close(Remote *remote);

#endif
