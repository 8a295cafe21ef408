#include "client/terminal/options.h"

#include "client/terminal/help.h"
#include "client/terminal/terminal.h"

#include <stdarg.h>

ExitCode options_misuse(const Command *command, const char *format, ...) {
    char cause[ERROR_DETAIL_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    terminal_note("%s", cause);
    fprintf(stderr, "Try 'blindpick %s --help'.\n", command->name);
    return EXIT_USAGE;
}

static bool check_operands(const Command *command, const Arguments *arguments, Error *error) {
    if (arguments->count < command->least_operands) {
        return FAIL(error, ERROR_INVALID, "%s needs %s", command->name, command->operands);
    }
    return arguments->count <= command->most_operands ||
           FAIL(error, ERROR_INVALID, "unexpected argument \"%s\"",
                arguments->operands[command->most_operands]);
}

bool options_parse(const Command *command, int argc, char **argv, const OptionGroup *groups,
                   size_t group_count, Arguments *arguments) {
    OptionsFound found;
    Error error;
    const bool is_read =
        options_read(SYNTAX_COMMAND, argc, argv, groups, group_count, &found, &error);
    *arguments =
        (Arguments){argv + found.first_operand, (size_t)(argc - found.first_operand), EXIT_OK};
    if (found.wants_help) {
        arguments->exit_code = exit_code(help_print(command, groups, group_count, &error), &error);
        return false;
    }
    if (!is_read || !check_operands(command, arguments, &error)) {
        arguments->exit_code = options_misuse(command, "%s", error.detail);
        return false;
    }
    return true;
}
