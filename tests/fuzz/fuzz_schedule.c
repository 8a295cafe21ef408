/* Pages that are taken into a log must be written and read back as the same log, whether or not
 * they have an entry a line. An audit must reach a verdict on any such log. */
#include "common/design/audit/audit.h"
#include "common/documents/schedule_import.h"
#include "tests/fuzz/fuzz.h"

static void require_equal(const ScheduleLog *a, const ScheduleLog *b) {
    REQUIRE(a->revision == b->revision && settings_equal(&a->settings, &b->settings));
    REQUIRE(a->requests.count == b->requests.count && a->spent == b->spent);
    for (uint64_t revision = 1; revision <= a->revision; revision++) {
        const Entry entry = log_entry(a, revision);
        REQUIRE(log_entry_equals(b, revision, &entry));
    }
}

static void check_round_trip(const ScheduleCopy *copy) {
    Error error = {0};
    Buffer text = {0};
    ScheduleCopy again = {0};
    schedule_write_page(&text, copy->id, &copy->log, (PageBounds){0, UINT32_MAX, UINT32_MAX});
    REQUIRE(schedule_copy_add_page(&again, buffer_text(&text), &error));
    require_equal(&copy->log, &again.log);
    log_free(&again.log);
    buffer_free(&text);
}

/* With returns for line breaks it is the same JSON, and all of it goes to the general parser. */
static void check_without_lines(Text input, bool taken, const ScheduleCopy *copy) {
    Buffer text = {0};
    buffer_add(&text, input.data, input.size);
    for (size_t at = 0; at < text.size; at++) {
        text.data[at] = (char)(text.data[at] == '\n' ? '\r' : text.data[at]);
    }
    ScheduleCopy other = {0};
    REQUIRE(schedule_copy_add_pages(&other, buffer_text(&text), &(Error){0}) == taken);
    if (taken) {
        require_equal(&copy->log, &other.log);
    }
    log_free(&other.log);
    buffer_free(&text);
}

static void check_audit(const ScheduleLog *log) {
    Error error = {0};
    Audit audit;
    if (audit_log(log, &audit, &error)) {
        size_t judged = audit.passed + audit.wrong;
        for (size_t reason = 0; reason < UNCHECKED_REASON_COUNT; reason++) {
            judged += audit.unchecked[reason];
        }
        REQUIRE(judged == log->round_count);
        REQUIRE(audit.outcome == AUDIT_STEERED ||
                (audit.outcome == AUDIT_PASSED) == (audit.passed == judged));
    } else {
        REQUIRE(error.kind == ERROR_NUMERICAL || !explained(false, &error));
    }
    audit_free(&audit);
}

bool fuzz_one(Text input) {
    Error error = {0};
    ScheduleCopy copy = {0};
    const bool taken = explained(schedule_copy_add_pages(&copy, input, &error), &error);
    check_without_lines(input, taken, &copy);
    if (taken) {
        check_round_trip(&copy);
        check_audit(&copy.log);
    }
    log_free(&copy.log);
    return taken;
}
