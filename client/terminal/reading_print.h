/* Shows people what was read of their files. */
#ifndef BLINDPICK_TERMINAL_READING_PRINT_H
#define BLINDPICK_TERMINAL_READING_PRINT_H

#include "common/documents/read_report.h"

/* Where the description goes. Warnings always go to standard error. */
typedef enum {
    READING_AS_OUTPUT,
    READING_AS_NOTES
} ReadingChannel;

/* The members "read" and "warnings" of the reply to creating an experiment. */
void reading_print_reply(const json_t *reply, ReadingChannel channel);

/* The same for files that were read here. */
bool reading_print_report(const ReadReport *report, ReadingChannel channel, Error *error);

/* The same members of the reply to feedback. Only a dry run's has "read". */
bool reading_print_feedback(const json_t *reply, Error *error);

/* Warns of two ids that differ only as by a slip. `what` they are is a plural: "arms". */
bool reading_print_lookalikes(const IdTable *ids, const char *what, Error *error);

/* Only the warnings, of a file whose options have no prefix. */
void reading_print_warnings(const Reading *reading);

#endif
