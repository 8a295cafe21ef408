#include "client/http/log_fetch.h"

#include "common/base/limits.h"

static bool is_recommender(const Remote *remote) {
    return strcmp(remote->role, "recommender") == 0;
}

bool log_fetch_page(Remote *remote, const char *name, uint64_t after, size_t bytes, Error *error) {
    Parameters query = {0};
    parameters_add_count(&query, "after", after);
    parameters_add_count(&query, "max_bytes", bytes);
    parameters_add_count(&query, "format", SCHEDULE_FORMAT);
    const RemoteCall call = {.experiment = name,
                             .path = is_recommender(remote) ? "/schedule/copy" : "/schedule",
                             .query = &query};
    const bool ok = remote_call(remote, &call, error);
    parameters_free(&query);
    return ok;
}

bool log_fetch(Remote *remote, const char *name, ScheduleCopy *copy, Error *error) {
    do {
        const uint64_t before = copy->log.revision;
        if (!log_fetch_page(remote, name, before, LIMIT_PAGE_BYTES, error)) {
            return false;
        }
        if (!schedule_copy_add_page(copy, buffer_text(&remote->reply), error)) {
            return FAIL_AT(error, "the %s's schedule", remote->role);
        }
        if (copy->more && copy->log.revision == before) {
            return FAIL(error, ERROR_SCHEDULE_GAP, "the schedule ends earlier than the %s said",
                        remote->role);
        }
    } while (copy->more);
    return true;
}
