/* Collects a request's body. */
#ifndef BLINDPICK_REQUEST_UPLOAD_H
#define BLINDPICK_REQUEST_UPLOAD_H

#include "server/http/budget.h"
#include "server/http/request/head.h"
#include "server/http/request/multipart.h"

/* Start from {0}. */
typedef struct {
    /* private */
    BodyKind kind;
    size_t limit;
    size_t received;
    Share share;
    Buffer bytes;
    Text boundary; /* absent unless a form is coming */
    Multipart form;
} Upload;

/* Refuses at once what the headers show to be too large, or of a type the route does not take. */
bool upload_begin(Upload *upload, const Head *head, const Route *route, Budget *budget,
                  Error *error);

bool upload_add(Upload *upload, Text piece, Error *error);

/* Sets the request's body or form, which then borrow from the upload, and its kind. */
bool upload_finish(Upload *upload, Request *request, Error *error);

void upload_free(Upload *upload);

#endif
