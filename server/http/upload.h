/* Collects a request's body. A form is taken apart as it arrives, so its files are held once. */
#ifndef BLINDPICK_HTTP_UPLOAD_H
#define BLINDPICK_HTTP_UPLOAD_H

#include "server/http/budget.h"
#include "server/http/head.h"

/* Start from {0}. It must not move between upload_begin and upload_free. */
typedef struct {
    /* private */
    BodyKind kind;
    size_t limit;
    size_t received;
    Share share;
    Buffer bytes; /* the body; for a form, each part's name and content */
    struct MHD_PostProcessor *splitter;
    struct PartPlace *places;
    size_t place_count;
    size_t place_capacity;
    FormPart *parts;
    Error *error; /* for the splitter's callback */
} Upload;

/* Refuses at once what the headers show to be too large, or of a type the route does not take. */
bool upload_begin(Upload *upload, struct MHD_Connection *connection, const Head *head,
                  const Route *route, Budget *budget, Error *error);

bool upload_add(Upload *upload, Text piece, Error *error);

/* Sets the request's body or form, which then borrow from the upload, and its kind. */
bool upload_finish(Upload *upload, Request *request, Error *error);

void upload_free(Upload *upload);

#endif
