#include "common/documents/schedule_import.h"

#include "common/json/json_scan.h"
#include "common/table/cells/encoding.h"

#include <inttypes.h>

bool schedule_check_id(const char *offered, const char *id, Error *error) {
    return strcmp(offered, id) == 0 ||
           FAIL(error, ERROR_SCHEDULE_OTHER_ID,
                "the schedule has id '%s', but the experiment of this name here has id '%s'; "
                "delete that one, or use another name",
                offered, id);
}

static bool check_same_schedule(const SchedulePage *page, const char *id, const ScheduleLog *log,
                                Error *error) {
    return schedule_check_id(page->id, id, error) &&
           (settings_equal(&page->settings, &log->settings) ||
            FAIL(error, ERROR_SCHEDULE_REWRITTEN,
                 "the settings differ from those imported before"));
}

bool schedule_page_follows(const SchedulePage *page, const char *id, const ScheduleLog *log,
                           Error *error) {
    return (id[0] == '\0' || check_same_schedule(page, id, log, error)) &&
           (page->after <= log->revision ||
            FAIL(error, ERROR_SCHEDULE_GAP,
                 "the page starts after revision %" PRIu64 ", but this copy ends at %" PRIu64
                 "; fetch the schedule with ?after=%" PRIu64,
                 page->after, log->revision, log->revision));
}

static bool import_entry(const SchedulePage *page, size_t index, const ScheduleLog *log,
                         EntryAppender append, void *context, Error *error) {
    const uint64_t revision = page->after + index + 1;
    const Entry entry = schedule_page_entry(page, index, log);
    if (revision <= log->revision) {
        return log_entry_equals(log, revision, &entry) ||
               FAIL(error, ERROR_SCHEDULE_REWRITTEN,
                    "the entry at revision %" PRIu64 " differs from the one imported before",
                    revision);
    }
    if (entry.kind == ENTRY_ROUND && entry.round != log->round_count + 1) {
        return FAIL(error, ERROR_INVALID, "revision %" PRIu64 ": round %zu is next, not %" PRIu32,
                    revision, log->round_count + 1, entry.round);
    }
    if (append(context, &entry, error)) {
        return true;
    }
    if (error->kind == ERROR_ARM_EXISTS || error->kind == ERROR_STOPPED) {
        error->kind = ERROR_INVALID; /* the page contradicts itself: no conflict to resolve here */
    }
    return FAIL_AT(error, "revision %" PRIu64, revision);
}

bool schedule_page_import(const SchedulePage *page, const ScheduleLog *log, EntryAppender append,
                          void *context, Error *error) {
    bool ok = true;
    for (size_t index = 0; ok && index < page->entry_count; index++) {
        ok = import_entry(page, index, log, append, context, error);
    }
    return ok;
}

bool schedule_page_has_mean(const SchedulePage *page, const ScheduleLog *log, bool *has_mean,
                            Error *error) {
    const MeanKernel *const mean = &page->mean_kernel;
    *has_mean = mean->revision > log->mean_kernel.revision;
    return !*has_mean || mean->arm_count <= log->arm_count ||
           FAIL(error, ERROR_INVALID, "mean_kernel has %zu rows, but there are %zu arms",
                mean->arm_count, log->arm_count);
}

static bool append_to_log(void *log, const Entry *entry, Error *error) {
    return log_append(log, entry, error);
}

bool schedule_copy_add_page(ScheduleCopy *copy, Text text, Error *error) {
    SchedulePage page;
    bool has_mean = false;
    bool ok = schedule_read_page(text, &page, error) &&
              schedule_page_follows(&page, copy->id, &copy->log, error);
    if (ok && copy->id[0] == '\0') {
        memcpy(copy->id, page.id, sizeof copy->id);
        copy->log = log_start(&page.settings);
    }
    ok = ok && schedule_page_import(&page, &copy->log, append_to_log, &copy->log, error) &&
         schedule_page_has_mean(&page, &copy->log, &has_mean, error);
    if (ok && has_mean) {
        log_replace_mean_kernel(&copy->log, &page.mean_kernel);
    }
    copy->more = page.more;
    schedule_page_free(&page);
    return ok;
}

bool schedule_copy_add_pages(ScheduleCopy *copy, Text text, Error *error) {
    JsonCursor cursor = json_cursor(encoding_skip_mark(text));
    do {
        const Text rest = {cursor.at, (size_t)(cursor.end - cursor.at)};
        Text page;
        if (!json_scan_value(&cursor, &page)) {
            return schedule_copy_add_page(copy, rest, error); /* for its message */
        }
        if (!schedule_copy_add_page(copy, page, error)) {
            return false;
        }
        json_scan_peek(&cursor);
    } while (cursor.at < cursor.end);
    return true;
}
