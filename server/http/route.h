/* What a daemon tells the HTTP layer, and what its handlers see. The layer has checked the token,
 * the experiment's name and the body's size before a handler runs. Handlers may block. */
#ifndef BLINDPICK_HTTP_ROUTE_H
#define BLINDPICK_HTTP_ROUTE_H

#include "common/base/buffer.h"
#include "common/documents/form.h"

#include <jansson.h>
#include <stdint.h>

typedef enum {
    ROLE_ADMIN = 1 << 0,
    ROLE_SCHEDULE = 1 << 1,
    ROLE_FEEDBACK = 1 << 2,
    ROLE_READ = 1 << 3,
    ROLE_REQUESTER = 1 << 4, /* may also do what ROLE_FEEDBACK and ROLE_READ may */
    ROLE_PUBLIC = 1 << 5     /* in a route: needs no token */
} Role;

typedef enum {
    BODY_JSON,
    BODY_CSV,
    BODY_FORM
} BodyKind;

/* All of it is borrowed for the handler's run. */
typedef struct {
    const char *name;   /* {name} or {pool} in the path, or NULL */
    Text arm;           /* {arm} in the path: an id */
    uint64_t round;     /* {round} in the path, from 1 */
    const char *prefix; /* the token's name prefix, or "" */
    /* For fields_read_text. NULL, which reads as empty, where there are no parameters. */
    const json_t *query;
    BodyKind body_kind;
    Text body; /* unless it is a form */
    Form form;
    Buffer *received;            /* holds those two; a handler that is done with them may free it */
    const char *idempotency_key; /* the header, or NULL */
    bool accepts_csv;            /* Accept names text/csv, and likes JSON no better */
} Request;

/* The rest of a reply that is too large to hold. It outlives the handler and the request. */
typedef struct {
    /* Writes at least one byte. A failure breaks the connection. */
    bool (*next)(void *context, Buffer *out, bool *is_last, Error *error);
    void (*release)(void *context);
    void *context;
    size_t memory; /* that `context` holds */
    /* Of all that `next` will write. Over HTTP/1.0, which proxies speak, only a length that was
     * announced shows that a reply was cut off. */
    uint64_t size;
} ReplyStream;

typedef struct {
    unsigned status;          /* 200 unless changed */
    const char *content_type; /* static; JSON unless changed */
    const char *download_as;  /* static; makes the reply an attachment with this file name */
    Buffer body;              /* the layer checks it, ends JSON with a newline, and frees it */
    ReplyStream rest;         /* where set, it follows the body, and the layer releases it */
} Reply;

/* On failure the layer discards the reply and sends the error as a problem document. */
typedef bool (*Handler)(void *context, const Request *request, Reply *reply, Error *error);

/* What a route takes beyond a JSON body. The layer refuses the rest. */
typedef enum {
    TAKES_QUERY = 1 << 0,
    TAKES_CSV = 1 << 1,
    TAKES_FORM = 1 << 2,
    /* A POST that only reads. Its body is more of the query, spelled the same way, since a list of
     * arms may be too long for an address. */
    TAKES_QUERY_IN_BODY = 1 << 3
} Takes;

typedef struct {
    const char *method;
    const char *path; /* may hold {name} or {pool}, and {round} or {arm} */
    unsigned roles;   /* besides admin, who may do everything */
    Handler handler;
    size_t body_limit; /* 0 where the body must be empty or {} */
    unsigned takes;
} Route;

#define EXPERIMENT_PATH "/v1/experiments/{name}"

#endif
