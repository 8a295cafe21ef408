#include "client/http/carry.h"

#include "client/http/log_fetch.h"
#include "client/http/reply.h"
#include "common/base/limits.h"

#define PAGE_BYTES (2 * MEBIBYTE)

static bool call_for_position(Remote *recommender, const RemoteCall *call, CarriedSoFar *position,
                              Error *error) {
    json_t *reply = NULL;
    const bool ok = remote_call_json(recommender, call, &reply, error);
    if (ok) {
        *position = (CarriedSoFar){reply_count(reply, "revision"), reply_count(reply, "rounds")};
    }
    json_decref(reply);
    return ok;
}

bool carry_position(ClientConnection *connection, const char *name, CarriedSoFar *position,
                    Error *error) {
    *position = (CarriedSoFar){0};
    const RemoteCall call = {.experiment = name, .path = "/schedule"};
    return call_for_position(&connection->recommender, &call, position, error) ||
           error->kind == ERROR_NOT_FOUND;
}

bool carry_position_of_id(ClientConnection *connection, const char *name, const char *id,
                          CarriedSoFar *position, Error *error) {
    Parameters query = {0};
    parameters_add(&query, "id", text_of(id));
    const RemoteCall call = {.experiment = name, .path = "/schedule", .query = &query};
    const bool ok = call_for_position(&connection->recommender, &call, position, error);
    parameters_free(&query);
    return ok;
}

static bool carry_page(ClientConnection *connection, const char *name, uint64_t after, size_t bytes,
                       CarriedSoFar *position, Error *error) {
    if (!log_fetch_page(&connection->sampler, name, after, bytes, error)) {
        return false;
    }
    const RemoteCall call = {"POST", name, "/schedule",
                             .body = buffer_text(&connection->sampler.reply)};
    return call_for_position(&connection->recommender, &call, position, error);
}

/* The sampler has less than the recommender. Delivering its first entry tells a new experiment of
 * the same name, which is refused, from an old copy of the same one. */
static bool fail_behind(ClientConnection *connection, const char *name, Error *error) {
    CarriedSoFar unused;
    return carry_page(connection, name, 0, 1, &unused, error) &&
           FAIL(error, ERROR_SCHEDULE_REWRITTEN,
                "the recommender has more of the schedule than the sampler; was the sampler "
                "restored from an old backup?");
}

bool carry_pages(ClientConnection *connection, const char *name, uint64_t revision,
                 size_t most_pages, CarriedSoFar *position, Error *error) {
    /* The first page repeats one entry, so the recommender checks that the two logs still agree. */
    uint64_t after = position->revision - (position->revision > 0);
    for (size_t page = 0; page < most_pages; page++) {
        if (!carry_page(connection, name, after, PAGE_BYTES, position, error)) {
            const bool sampler_refused = connection->sampler.status / 100 != 2;
            return error->kind == ERROR_SCHEDULE_GAP && sampler_refused &&
                   fail_behind(connection, name, error);
        }
        if (position->revision >= revision) {
            break;
        }
        if (position->revision <= after) {
            return FAIL(error, ERROR_SCHEDULE_GAP,
                        "the schedule ends earlier than the sampler said");
        }
        after = position->revision;
    }
    return true;
}

bool carry_all(ClientConnection *connection, const char *name, Error *error) {
    json_t *status = NULL;
    CarriedSoFar position;
    const bool ok =
        remote_call_json(&connection->sampler, &(RemoteCall){.experiment = name}, &status, error) &&
        carry_position(connection, name, &position, error) &&
        carry_pages(connection, name, reply_count(status, "revision"), SIZE_MAX, &position, error);
    json_decref(status);
    return ok;
}

bool carry_copy(Remote *recommender, const char *name, const ScheduleCopy *copy, uint64_t *revision,
                Error *error) {
    Buffer page = {0};
    bool ok = true;
    while (ok && *revision < copy->log.revision) {
        buffer_truncate(&page, 0);
        const uint64_t end = schedule_write_page(&page, copy->id, &copy->log,
                                                 (PageBounds){*revision, UINT64_MAX, PAGE_BYTES});
        const RemoteCall call = {"POST", name, "/schedule", .body = buffer_text(&page)};
        ok = buffer_ok(&page, error) && remote_call(recommender, &call, error);
        *revision = ok ? end : *revision;
    }
    buffer_free(&page);
    return ok;
}
