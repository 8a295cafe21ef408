/* Reads a schedule from the sampler, or the recommender's copy of it, by the remote's role. */
#ifndef BLINDPICK_CLIENT_HTTP_LOG_FETCH_H
#define BLINDPICK_CLIENT_HTTP_LOG_FETCH_H

#include "client/http/remote.h"
#include "common/documents/schedule_import.h"

/* Leaves one page in the remote's reply. */
bool log_fetch_page(Remote *remote, const char *name, uint64_t after, size_t bytes, Error *error);

/* Adds what `copy` lacks. Release its log with log_free, also after a failure. */
bool log_fetch(Remote *remote, const char *name, ScheduleCopy *copy, Error *error);

#endif
