#include "client/terminal/help.h"

#include "client/terminal/files.h"

#include <stdio.h>

enum {
    PAGE_WIDTH = 80,
    HELP_COLUMN = 30
};

/* Fills lines that start at `indent`. The first one has been started by the caller. */
static void print_wrapped(Text text, int indent) {
    int column = indent;
    for (size_t at = 0; at < text.size;) {
        const char *const word = text.data + at;
        const char *const space = memchr(word, ' ', text.size - at);
        const int size = (int)(space == NULL ? text.size - at : (size_t)(space - word));
        if (column > indent && column + 1 + size > PAGE_WIDTH) {
            printf("\n%*s", indent, "");
            column = indent;
        }
        column += printf("%s%.*s", column > indent ? " " : "", size, word);
        at += (size_t)size + 1;
    }
    putchar('\n');
}

static bool print_option(const Option *option, const char *prefix, Error *error) {
    int column = printf("  --%s%s", prefix == NULL ? "" : prefix, option->name);
    if (option->value != NULL) {
        column += printf(" %s", option->value);
    }
    if (column + 2 > HELP_COLUMN) {
        putchar('\n');
        column = 0;
    }
    printf("%*s", HELP_COLUMN - column, "");
    Buffer help = {0};
    buffer_add_string(&help, option->help);
    if (option->choices != NULL) {
        buffer_add_string(&help, "; one of: ");
        options_add_choices(&help, option->choices);
    }
    if (option->list != NULL) {
        buffer_add_string(&help, "; may be repeated");
    }
    if (option->environment != NULL) {
        buffer_printf(&help, " [%s]", option->environment);
    }
    print_wrapped(buffer_text(&help), HELP_COLUMN);
    const bool ok = buffer_ok(&help, error);
    buffer_free(&help);
    return ok;
}

bool help_print(const Command *command, const OptionGroup *groups, size_t group_count,
                Error *error) {
    const Text operands = text_of(command->operands);
    printf("Usage: blindpick %s [OPTION]...%s%s\n", command->name, operands.size > 0 ? " " : "",
           operands.size > 0 ? operands.data : "");
    for (Text rest = text_of(command->description); rest.size > 0;) {
        const Text paragraph = file_next_line(&rest);
        if (paragraph.size > 0) {
            putchar('\n');
            print_wrapped(paragraph, 0);
        }
    }
    static const Option help = {.name = "help", .help = "show this help"};
    bool ok = true;
    for (size_t i = 0; ok && i < group_count; i++) {
        /* Neighbours with one title are one section. */
        if (i == 0 || strcmp(groups[i].title, groups[i - 1].title) != 0) {
            printf("\n%s:\n", groups[i].title);
        }
        for (size_t j = 0; ok && j < groups[i].count; j++) {
            ok = print_option(&groups[i].options[j], groups[i].prefix, error);
        }
    }
    puts("\nHelp:");
    ok = ok && print_option(&help, NULL, error);
    if (command->examples != NULL) {
        puts("\nExamples:");
        for (Text rest = text_of(command->examples); rest.size > 0;) {
            const Text line = file_next_line(&rest);
            printf("  %.*s\n", (int)line.size, line.data);
        }
    }
    return ok;
}
