/* Who may use which route. With a token file, tokens decide. Without one, every local program may
 * do everything, and the job is to keep out the web pages that a local browser has open. */
#ifndef BLINDPICK_HTTP_ACCESS_H
#define BLINDPICK_HTTP_ACCESS_H

#include "server/http/request/head.h"
#include "server/http/router.h"
#include "server/http/tokens.h"

#include <pthread.h>

typedef struct {
    const char *token_file; /* NULL where there are no tokens */
    const char *scheme;     /* "http://" or "https://" */
    /* private */
    pthread_mutex_t lock;
    Tokens tokens;
} Access;

/* Release it with access_free, whether or not this succeeds. */
bool access_init(Access *access, const char *token_file, const char *scheme, Error *error);
void access_free(Access *access);

/* Reads the token file again. On failure the old tokens stay. */
bool access_reload(Access *access, Error *error);

/* Finds out what the caller holds. `route` is NULL for a path that no route has. */
bool access_identify(Access *access, const Head *head, const Route *route, Grant *grant,
                     Error *error);

bool access_permits(const Grant *grant, const Match *match, Error *error);

#endif
