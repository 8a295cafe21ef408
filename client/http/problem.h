/* Says why a request failed, and what to do about it. */
#ifndef BLINDPICK_CLIENT_HTTP_PROBLEM_H
#define BLINDPICK_CLIENT_HTTP_PROBLEM_H

#include "client/http/call.h"

/* No reply came. `cause` is libcurl's own account, and may be empty. */
void problem_of_transport(const Remote *remote, CURLcode result, const char *cause, Error *error);

/* The last reply was not 2xx. It may come from a proxy, and then is no problem document. */
void problem_of_reply(const Remote *remote, Error *error);

#endif
