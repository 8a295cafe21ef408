/* Reads a schedule from the sampler, or the recommender's copy of it, by the remote's role. */
#ifndef BLINDPICK_CLIENT_HTTP_LOG_FETCH_H
#define BLINDPICK_CLIENT_HTTP_LOG_FETCH_H

#include "client/http/remote.h"
#include "common/documents/schedule_import.h"

/* Leaves one page of the sampler's in its reply: in the newest format that both know, unless
 * `*format_1_only`. That is set where the sampler turns out to know no other. */
bool log_fetch_page(Remote *remote, const char *name, uint64_t after, size_t bytes,
                    bool *format_1_only, Error *error);

/* Adds what `copy` lacks. Release its log with log_free, also after a failure. A recommender of
 * release 0.1.0 does not give its copy out, which is ERROR_UNSUPPORTED. */
bool log_fetch(Remote *remote, const char *name, ScheduleCopy *copy, Error *error);

#endif
