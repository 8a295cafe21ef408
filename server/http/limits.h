/* The limits of the HTTP layer that no flag sets. docs/api.md lists them for users. */
#ifndef BLINDPICK_HTTP_LIMITS_H
#define BLINDPICK_HTTP_LIMITS_H

#include "common/base/limits.h"

#define LIMIT_CONNECTIONS ((size_t)4096)
#define LIMIT_HEAD_BYTES ((size_t)32768)
#define LIMIT_PATH_BYTES ((size_t)1024)
#define LIMIT_FORM_PARTS ((size_t)1024)
#define LIMIT_TOKEN_BYTES ((size_t)512)

/* A body or a reply that moves more slowly than this runs out of time. */
#define LIMIT_SLOWEST_BYTES_PER_SECOND 16384.0

#endif
