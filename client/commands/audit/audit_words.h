/* An audit in sentences, the same at a terminal and in the report. They quote ids as they are. */
#ifndef BLINDPICK_AUDIT_AUDIT_WORDS_H
#define BLINDPICK_AUDIT_AUDIT_WORDS_H

#include "common/base/buffer.h"
#include "common/design/audit/audit.h"

enum {
    MOST_AUDIT_NOTES = 6
};

typedef struct {
    Buffer summary;
    Buffer notes[MOST_AUDIT_NOTES]; /* on what was left to the platform */
    size_t note_count;
} AuditWords;

/* Release them with audit_words_free, also after a failure. */
bool audit_words_make(const ScheduleLog *log, const Audit *audit, AuditWords *words, Error *error);
void audit_words_free(AuditWords *words);

#endif
