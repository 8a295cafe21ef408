/* One subcommand. Each file defines its own, and client/main.c lists them. */
#ifndef BLINDPICK_TERMINAL_COMMAND_H
#define BLINDPICK_TERMINAL_COMMAND_H

#include "client/terminal/exit_code.h"

#include <stddef.h>
#include <stdint.h>

#define ANY_NUMBER SIZE_MAX

typedef struct {
    const char *name;
    const char *operands; /* for the usage line: "NAME [FILE]" */
    size_t least_operands;
    size_t most_operands;
    const char *summary;             /* a few words in lower case, for the list of commands */
    const char *description;         /* --help wraps it; a newline starts a paragraph */
    const char *const *main_options; /* optional: those that --help gives first; ends with NULL */
    const char *examples;            /* optional: command lines, printed as they are */
    /* argv[0] is the command's name. */
    ExitCode (*run)(int argc, char **argv);
} Command;

extern const Command COMMAND_ARMS, COMMAND_ASSIGN, COMMAND_AUDIT, COMMAND_BUDGET, COMMAND_CHECK,
    COMMAND_CHECKS, COMMAND_CORRECT, COMMAND_CREATE, COMMAND_DELETE, COMMAND_DEMO, COMMAND_DESIGN,
    COMMAND_EXPORT, COMMAND_FEEDBACK, COMMAND_GOLD, COMMAND_HEALTH, COMMAND_LABELS, COMMAND_LIST,
    COMMAND_POOL, COMMAND_RANK, COMMAND_RECOMMEND, COMMAND_RELAY, COMMAND_REPLAY, COMMAND_REPORT,
    COMMAND_RETRACT, COMMAND_RUN, COMMAND_SHOW, COMMAND_STOP, COMMAND_TOKEN, COMMAND_VOID;

#endif
