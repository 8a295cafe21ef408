/* Carries a copy of a log on by one page. A copy is only ever extended: what a page repeats must
 * be what the copy has. */
#ifndef BLINDPICK_DOCUMENTS_SCHEDULE_IMPORT_H
#define BLINDPICK_DOCUMENTS_SCHEDULE_IMPORT_H

#include "common/documents/schedule_document.h"

/* Whether a schedule that is offered has the id of the copy here. */
bool schedule_check_id(const char *offered, const char *id, Error *error);

/* Whether the page is of that log, and leaves no gap. `id` is "" for a copy that has not begun. */
bool schedule_page_follows(const SchedulePage *page, const char *id, const ScheduleLog *log,
                           Error *error);

/* Hands `append` each entry that the log lacks, to add to it. */
typedef bool (*EntryAppender)(void *context, const Entry *entry, Error *error);
bool schedule_page_import(const SchedulePage *page, const ScheduleLog *log, EntryAppender append,
                          void *context, Error *error);

/* Whether the page, once imported, has a newer mean kernel than the log. Refuses one that is too
 * large. */
bool schedule_page_has_mean(const SchedulePage *page, const ScheduleLog *log, bool *has_mean,
                            Error *error);

/* A copy that lives in memory alone. Start from {0}, and release it with log_free. */
typedef struct {
    char id[SCHEDULE_ID_DIGITS + 1];
    ScheduleLog log;
    bool more; /* the last page said that others follow */
} ScheduleCopy;

bool schedule_copy_add_page(ScheduleCopy *copy, Text text, Error *error);

/* The same for pages that follow one another in a file. */
bool schedule_copy_add_pages(ScheduleCopy *copy, Text text, Error *error);

#endif
