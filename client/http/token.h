/* Makes the secret that a daemon's token file and its callers share. */
#ifndef BLINDPICK_CLIENT_HTTP_TOKEN_H
#define BLINDPICK_CLIENT_HTTP_TOKEN_H

#include "common/base/buffer.h"

/* Appends a new one. It needs no escaping in a header, an address or a page. */
bool token_make(Buffer *token, Error *error);

#endif
