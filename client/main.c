#include "client/terminal/command.h"
#include "client/terminal/terminal.h"
#include "common/base/memory.h"
#include "common/base/version.h"
#include "common/json/json_read.h"

#include <errno.h>

static const Command *const COMMANDS[] = {
    &COMMAND_DEMO,   &COMMAND_RUN,    &COMMAND_RANK,      &COMMAND_REPLAY,  &COMMAND_CREATE,
    &COMMAND_ASSIGN, &COMMAND_RELAY,  &COMMAND_FEEDBACK,  &COMMAND_GOLD,    &COMMAND_CHECK,
    &COMMAND_CHECKS, &COMMAND_LABELS, &COMMAND_RECOMMEND, &COMMAND_REPORT,  &COMMAND_AUDIT,
    &COMMAND_STOP,   &COMMAND_LIST,   &COMMAND_SHOW,      &COMMAND_DESIGN,  &COMMAND_ARMS,
    &COMMAND_POOL,   &COMMAND_BUDGET, &COMMAND_VOID,      &COMMAND_CORRECT, &COMMAND_RETRACT,
    &COMMAND_EXPORT, &COMMAND_DELETE, &COMMAND_TOKEN,     &COMMAND_HEALTH,
};

static void print_usage(FILE *stream) {
    fputs("Usage: blindpick COMMAND [OPTION]... [ARGUMENT]...\n\n"
          "Finds the best worker, model or vendor from few paid trials. A sampler picks who\n"
          "gets each task without seeing a score, and a recommender names the best arm.\n\n"
          "Commands:\n",
          stream);
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++) {
        fprintf(stream, "  %-11s %s\n", COMMANDS[i]->name, COMMANDS[i]->summary);
    }
    fputs("\nHelp:\n"
          "  --help      show this help; after a command, show that command's\n"
          "  --version   show the version\n\n"
          "Exit status:\n"
          "  0           done\n"
          "  1           failed for another reason than those below\n"
          "  2           the command line is wrong\n"
          "  3           a file or value is unreadable, wrong or over a limit\n"
          "  4           no such experiment, pool or round\n"
          "  5           conflicts with what is stored, or the experiment is over\n"
          "  6           the token is missing or does not allow it\n"
          "  7           a daemon is not reachable or not ready; trying again can help\n"
          "  8           no answer yet, or the offer was declined\n"
          "  130         interrupted\n",
          stream);
}

static ExitCode run_named(int argc, char **argv) {
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++) {
        if (strcmp(argv[0], COMMANDS[i]->name) == 0) {
            return COMMANDS[i]->run(argc, argv);
        }
    }
    if (argv[0][0] == '-') {
        terminal_note("the command comes first, and its options after it");
    } else {
        terminal_note("unknown command \"%s\"", argv[0]);
    }
    fputs("Try 'blindpick --help'.\n", stderr);
    return EXIT_USAGE;
}

static ExitCode dispatch(int argc, char **argv) {
    if (argc < 2) {
        print_usage(stderr);
        return EXIT_USAGE;
    }
    if (strcmp(argv[1], "--version") == 0) {
        puts("blindpick " BLINDPICK_VERSION);
        return EXIT_OK;
    }
    const bool is_help_command = strcmp(argv[1], "help") == 0;
    if (is_help_command && argc > 2) {
        char help[] = "--help";
        return run_named(2, (char *[]){argv[2], help, NULL});
    }
    if (is_help_command || strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0) {
        print_usage(stdout);
        return EXIT_OK;
    }
    return run_named(argc - 1, argv + 1);
}

int main(int argc, char **argv) {
    json_read_setup();
    const ExitCode code = dispatch(argc, argv);
    if ((fflush(stdout) != 0 || ferror(stdout)) && code == EXIT_OK) {
        terminal_note("cannot write standard output: %s", strerror(errno));
        return EXIT_FAILED;
    }
    return (int)code;
}
