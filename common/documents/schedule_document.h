/* The schedule document: one page of the log as JSON. docs/api.md gives its format. */
#ifndef BLINDPICK_DOCUMENTS_SCHEDULE_DOCUMENT_H
#define BLINDPICK_DOCUMENTS_SCHEDULE_DOCUMENT_H

#include "common/documents/request_json.h"
#include "common/json/json_write.h"
#include "common/schedule/log.h"

enum {
    SCHEDULE_FORMAT = 2, /* the one that is written; every older one is read too */
    SCHEDULE_ID_DIGITS = 32
};

typedef struct {
    uint64_t after;
    uint64_t max_entries;
    uint64_t max_bytes; /* the page ends with the entry that takes it past this */
} PageBounds;

/* after <= log->revision. Returns the revision at which the page ends. */
uint64_t schedule_write_page(Buffer *out, const char *id, const ScheduleLog *log,
                             PageBounds bounds);

/* Adds to the open object the members that both daemons show for an experiment. */
void schedule_write_status(JsonWriter *json, const char *name, const char *id,
                           const ScheduleLog *log);

/* Adds "round", "arm" and "task" to the open object. */
void schedule_write_round(JsonWriter *json, const ScheduleLog *log, uint32_t round);

/* In the page's `ids`. Its size is 0 where it is absent. */
typedef struct {
    uint32_t start;
    uint32_t size;
} IdOnPage;

typedef struct {
    EntryKind kind;
    uint32_t round;
    IdOnPage arm;
    IdOnPage task;
    uint32_t request; /* in the page's `requests`, or NO_INDEX */
    uint32_t max_pulls;
    double price;
    ExperimentBudget budget;
    size_t first_value;
} PageEntry;

typedef struct {
    LoggedRequest request;
    size_t first_change;
} RequestOnPage;

/* A page that is well formed. Whether it fits a log is still to be seen. */
typedef struct {
    char id[SCHEDULE_ID_DIGITS + 1];
    unsigned format;
    Settings settings;
    uint64_t after; /* entries[i] has revision after + i + 1 */
    bool more;
    size_t entry_count;
    MeanKernel mean_kernel; /* its revision is 0 where the page has none */
    /* private */
    PageEntry *entries;
    size_t entry_capacity;
    Buffer ids;
    double *values;
    size_t value_count;
    size_t value_capacity;
    RequestOnPage *requests;
    size_t request_count;
    size_t request_capacity;
    Allowances changes;
} SchedulePage;

/* Release the page with schedule_page_free, also after a failure. */
bool schedule_read_page(Text text, SchedulePage *page, Error *error);
void schedule_page_free(SchedulePage *page);

/* Entry `index` in the terms of a log that has the page's settings and every entry before it. An
 * arm that the log does not know is NO_INDEX, which log_append refuses. It borrows from the page.
 */
Entry schedule_page_entry(const SchedulePage *page, size_t index, const ScheduleLog *log);

#endif
