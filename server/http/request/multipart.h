/* Takes a multipart/form-data body apart (RFC 7578). libmicrohttpd's own reader refuses what .NET
 * and Apache HttpClient send: a name without quotes, and a parameter after the boundary. */
#ifndef BLINDPICK_REQUEST_MULTIPART_H
#define BLINDPICK_REQUEST_MULTIPART_H

#include "common/base/buffer.h"
#include "common/documents/form.h"

/* Start from {0}. The caller frees `parts`, also after a failure. */
typedef struct {
    FormPart *parts;
    size_t count;
    size_t capacity;
} Multipart;

/* The result borrows from `content_type`. */
bool multipart_boundary(const char *content_type, Text *boundary, Error *error);

/* The parts point into `body`, so that a large file is held once. It writes a NUL after each name
 * and each content. */
bool multipart_split(Buffer *body, Text boundary, Multipart *form, Error *error);

#endif
