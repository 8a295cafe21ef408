/* What the headers and the query of a request say. */
#ifndef BLINDPICK_REQUEST_HEAD_H
#define BLINDPICK_REQUEST_HEAD_H

#include "server/http/route.h"

#include <microhttpd.h>

/* The strings are NULL where absent, and last as long as the request. It must not move. */
typedef struct {
    const char *path; /* still escaped */
    const char *host;
    const char *content_type;
    const char *origin;
    const char *bearer_token;
    const char *idempotency_key;
    uint64_t length; /* of the body; 0 where it is chunked */
    bool chunked;
    bool expects_continue;
    bool accepts_csv;
    BodyKind body_kind;
    /* private */
    char authority[272]; /* of a target that is a whole URL */
} Head;

/* Refuses what a proxy in front might read otherwise than we do, such as two lengths. After a
 * failure nobody knows where the body ends, so the connection must close. */
bool head_read(struct MHD_Connection *connection, const char *target, Head *head, Error *error);

/* The query as an object for fields_read_text, or NULL where there is none. The caller releases
 * it, also after a failure. */
bool head_read_query(struct MHD_Connection *connection, json_t **query, Error *error);

/* Adds the parameters of `text`, which is spelled as a query is, to what head_read_query gave. */
bool head_extend_query(Text text, json_t **query, Error *error);

#endif
