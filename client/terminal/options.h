/* A command's options and operands: reads them, and prints --help or what is wrong.
 *
 *     uint64_t top = 10;
 *     const Option options[] = {
 *         {"top", "N", "rows of the ranking (default: 10)", .count = &top, .least = 1},
 *     };
 *     const OptionGroup groups[] = {OPTION_GROUP("Options", options)};
 *     Arguments arguments;
 *     if (!options_parse(&COMMAND_X, argc, argv, groups, COUNT_OF(groups), &arguments)) {
 *         return arguments.exit_code;
 *     }
 */
#ifndef BLINDPICK_TERMINAL_OPTIONS_H
#define BLINDPICK_TERMINAL_OPTIONS_H

#include "client/terminal/command.h"
#include "common/base/options.h"

typedef struct {
    char **operands; /* ends with NULL */
    size_t count;
    ExitCode exit_code; /* when options_parse returns false */
} Arguments;

/* False when the command has nothing more to do: --help or a usage error has been printed. */
bool options_parse(const Command *command, int argc, char **argv, const OptionGroup *groups,
                   size_t group_count, Arguments *arguments);

/* Prints what is wrong with the command line and where help is. Returns EXIT_USAGE. */
ExitCode options_misuse(const Command *command, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#endif
