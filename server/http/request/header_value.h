/* Header values of the form `word; name=value; name="value"`, as in Content-Type,
 * Content-Disposition and each item of Accept. What is returned borrows from the value. */
#ifndef BLINDPICK_REQUEST_HEADER_VALUE_H
#define BLINDPICK_REQUEST_HEADER_VALUE_H

#include "common/base/text.h"

/* Takes all up to the next `mark` outside quotes off `rest`, and returns it without the blanks
 * around it. `rest` is absent once the last piece has gone. */
Text header_take(Text *rest, char mark);

/* Whether the word before any parameters is `word`, in either case. */
bool header_is(Text value, const char *word);

/* Without its quotes, but with any escapes. Absent where there is no such parameter. */
Text header_parameter(Text value, const char *name);

/* The quality from 0 to 1 that an Accept header gives to just this media range, or else -1. */
double header_quality(Text accept, const char *range);

#endif
