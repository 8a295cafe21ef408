/* A daemon as the client knows it, and one call to it. remote.h makes the call. */
#ifndef BLINDPICK_CLIENT_HTTP_CALL_H
#define BLINDPICK_CLIENT_HTTP_CALL_H

#include "client/http/parameters.h"
#include "common/base/buffer.h"

#include <curl/curl.h>

typedef struct {
    const char *role;           /* "sampler" or "recommender"; "daemon" where it is not known */
    const char *url;            /* borrowed, like the other strings */
    bool url_given;             /* false while `url` is the default */
    const char *token_file;     /* optional; read again after the daemon has refused the token */
    const char *token_variable; /* optional; read where there is no file */
    const char *ca_file;        /* optional */
    long patience_seconds;      /* how long a request may be silent */

    long status; /* of the last reply; 0 if there was none */
    Buffer reply;
    /* The last call did not reach the daemon, or its token was refused. One that was only slow to
     * answer is not cut off. */
    bool is_cut_off;

    /* private */
    CURL *curl;
    Buffer authorization;
    bool leaves_signals;
} Remote;

typedef struct {
    const char *method;     /* NULL for GET */
    const char *experiment; /* where set, `path` is under /v1/experiments/<experiment> */
    const char *path;
    const Parameters *query; /* a GET whose query is too long for an address goes as a POST */
    const Parameters *form;
    Text body;
    bool body_is_csv;
    bool body_is_query;
    const char *idempotency_key;
    const char *pool; /* where set, `path` is under /v1/pools/<pool> */
    const char *arm;  /* and then under /arms/<arm> */
} RemoteCall;

#endif
