/* The catalogue from each kind of error to its RFC 9457 problem document. */
#ifndef BLINDPICK_HTTP_PROBLEM_H
#define BLINDPICK_HTTP_PROBLEM_H

#include "common/base/buffer.h"

#define PROBLEM_CONTENT_TYPE "application/problem+json"

/* The stable `type`, such as "urn:blindpick:problem:not-found". The string is static. */
const char *problem_type(ErrorKind kind);

unsigned problem_status(ErrorKind kind);

/* Whether the same request can succeed later, so that the reply carries Retry-After. */
bool problem_is_transient(ErrorKind kind);

/* Appends {"type", "title", "status", "detail"}. */
void problem_write(Buffer *out, const Error *error);

#endif
