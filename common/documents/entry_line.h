/* Nearly all of a long schedule is lines such as
 *
 *     {"revision":2,"type":"arm","arm":"ann","kernel":[1,0.5]}
 *     {"revision":7,"type":"round","round":3,"arm":"ann","task":null}
 *
 * and a tree for each would cost several times what publishing them did. This reads exactly that
 * spelling, as schedule_write_page has it. Any other is for the JSON parser, as is an entry with a
 * prior, a price, a limit or a request. */
#ifndef BLINDPICK_DOCUMENTS_ENTRY_LINE_H
#define BLINDPICK_DOCUMENTS_ENTRY_LINE_H

#include "common/schedule/log.h"

typedef struct {
    uint64_t revision;
    EntryKind kind;
    uint64_t round;
    Text arm; /* borrowed, like the task, which may be absent */
    Text task;
} EntryLine;

/* True only for what the JSON parser would take too, with the same values. `shape` is a log with
 * the page's settings. The entry's rows go into `values`, which has room for ENTRY_MOST_VALUES. */
bool entry_line_read(Text line, const ScheduleLog *shape, EntryLine *entry, double *values);

#endif
