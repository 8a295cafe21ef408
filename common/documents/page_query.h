/* A request for a page of the schedule document, which both daemons take. */
#ifndef BLINDPICK_DOCUMENTS_PAGE_QUERY_H
#define BLINDPICK_DOCUMENTS_PAGE_QUERY_H

#include "common/documents/schedule_document.h"

typedef struct {
    PageBounds bounds;
    Buffer *out;
} PageQuery;

bool page_query_read(const json_t *parameters, Buffer *out, PageQuery *query, Error *error);
bool page_query_answer(const PageQuery *query, const char *id, const ScheduleLog *log,
                       Error *error);

#endif
