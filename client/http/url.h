/* The URL of a request. */
#ifndef BLINDPICK_CLIENT_HTTP_URL_H
#define BLINDPICK_CLIENT_HTTP_URL_H

#include "client/http/call.h"

/* Checks the daemon's URL by itself, so that nothing appended to it can change the host. */
bool url_check(const Remote *remote, bool *is_loopback, Error *error);

/* Appends name=value&..., with the values escaped. */
void url_write_query(Buffer *out, const Parameters *query);

/* Appends the call's path and query to the daemon's URL. */
bool url_write(Buffer *url, const Remote *remote, const RemoteCall *call, Error *error);

#endif
