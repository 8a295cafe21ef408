#include "common/documents/page_query.h"

#include "common/base/limits.h"
#include "common/base/memory.h"
#include "common/json/fields.h"

#include <inttypes.h>

bool page_query_read(const json_t *parameters, Buffer *out, PageQuery *query, Error *error) {
    *query = (PageQuery){{.max_entries = UINT64_MAX, .max_bytes = LIMIT_PAGE_BYTES}, out};
    uint64_t known_format = 0; /* by the reader; there is only one to choose from */
    const Field fields[] = {
        {"after", .count = &query->bounds.after},
        {"limit", .count = &query->bounds.max_entries, .least = 1},
        {"max_bytes", .count = &query->bounds.max_bytes, .least = 1, .most = LIMIT_PAGE_BYTES},
        {"format", .count = &known_format, .least = 1},
    };
    return fields_read_text(parameters, fields, COUNT_OF(fields), error);
}

bool page_query_answer(const PageQuery *query, const char *id, const ScheduleLog *log,
                       Error *error) {
    if (query->bounds.after > log->revision) {
        return FAIL(error, ERROR_SCHEDULE_GAP,
                    "'after' is %" PRIu64 ", but the schedule ends at revision %" PRIu64
                    "; that may be the revision of an earlier experiment of this name",
                    query->bounds.after, log->revision);
    }
    schedule_write_page(query->out, id, log, query->bounds);
    return true;
}
