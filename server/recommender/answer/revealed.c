#include "server/recommender/answer/revealed.h"

#include "common/base/memory.h"
#include "common/schedule/request_cursor.h"

enum {
    /* Once this many ids have been written, a list is only counted. */
    MOST_LISTED_ARMS = 20000
};

typedef struct {
    const ScheduleLog *log;
    JsonWriter *json;
    bool *last_list; /* one an arm */
    size_t lists;
    size_t listed_arms;
} Disclosure;

/* One list may serve many requests, and tells nothing new after the first. */
static void write_if_new(Disclosure *disclosure, uint32_t round, const bool *list) {
    const ScheduleLog *const log = disclosure->log;
    if (memcmp(list, disclosure->last_list, log->arm_count * sizeof *list) == 0) {
        return;
    }
    memcpy(disclosure->last_list, list, log->arm_count * sizeof *list);
    size_t count = 0;
    for (size_t arm = 0; arm < log->arm_count; arm++) {
        count += list[arm];
    }
    disclosure->lists++;
    JsonWriter *const json = disclosure->json;
    json_begin_object(json, NULL);
    json_put_count(json, "round", round);
    json_put_count(json, "arm_count", count);
    if (disclosure->listed_arms + count <= MOST_LISTED_ARMS) {
        disclosure->listed_arms += count;
        json_begin_array(json, "arms");
        for (uint32_t arm = 0; arm < log->arm_count; arm++) {
            if (list[arm]) {
                json_put_text(json, NULL, ids_get(&log->arm_ids, arm));
            }
        }
        json_end_array(json);
    } else {
        json_put_null(json, "arms");
    }
    json_end_object(json);
}

static bool write_lists(Disclosure *disclosure, uint64_t last, Error *error) {
    const ScheduleLog *const log = disclosure->log;
    RequestCursor cursor = {0};
    bool ok = true;
    for (uint32_t round = 1; ok && round <= last;) {
        uint32_t first = 0;
        const LoggedRequest request = requests_find(&log->requests, round, &first);
        if (request.is_shortlist) {
            RoundBasis basis;
            ok = request_cursor_at(&cursor, log, round, &basis, error);
            if (ok && basis.available != NULL) {
                write_if_new(disclosure, round, basis.available);
            }
        }
        round = first == 0 ? round + 1 : first + request.rounds;
    }
    request_cursor_free(&cursor);
    return ok;
}

bool revealed_write(JsonWriter *json, const ScheduleLog *log, uint64_t last, Error *error) {
    if (log->requests.shortlist_count == 0) {
        return true;
    }
    Disclosure disclosure = {
        .log = log, .json = json, .last_list = memory_new(log->arm_count, sizeof(bool), error)};
    json_begin_object(json, "revealed");
    json_begin_array(json, "lists");
    const bool ok = disclosure.last_list != NULL && write_lists(&disclosure, last, error);
    json_end_array(json);
    json_put_count(json, "shortlists", disclosure.lists);
    json_end_object(json);
    free(disclosure.last_list);
    return ok;
}
