/* What the command tells a script. docs/platform.md lists the numbers, which never change. */
#ifndef BLINDPICK_TERMINAL_EXIT_CODE_H
#define BLINDPICK_TERMINAL_EXIT_CODE_H

#include "common/base/error.h"

typedef enum {
    EXIT_OK = 0,
    EXIT_FAILED = 1,
    EXIT_USAGE = 2,
    EXIT_BAD_INPUT = 3,
    EXIT_NOT_FOUND = 4,
    EXIT_CONFLICT = 5,
    EXIT_DENIED = 6,
    EXIT_UNAVAILABLE = 7,
    EXIT_NO_ANSWER = 8,
    EXIT_INTERRUPTED = 130
} ExitCode;

/* Prints the detail on standard error, and returns the code that suits its kind. */
ExitCode exit_report(const Error *error);

/* How most commands end. */
static inline ExitCode exit_code(bool ok, const Error *error) {
    return ok ? EXIT_OK : exit_report(error);
}

#endif
