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

typedef struct {
    const Command *command;
    const OptionGroup *groups;
    size_t count;
} HelpPage;

static const Option *find_option(const OptionGroup *group, const char *name) {
    for (size_t i = 0; i < group->count; i++) {
        if (strcmp(group->options[i].name, name) == 0) {
            return &group->options[i];
        }
    }
    return NULL;
}

static bool is_main(const Command *command, const Option *option) {
    bool found = false;
    for (const char *const *name = command->main_options; name != NULL && *name != NULL; name++) {
        found |= strcmp(*name, option->name) == 0;
    }
    return found;
}

static bool print_main_options(const HelpPage *page, Error *error) {
    bool ok = true;
    puts("\nMain options:");
    for (const char *const *name = page->command->main_options; *name != NULL; name++) {
        for (const OptionGroup *group = page->groups; group < page->groups + page->count; group++) {
            const Option *const option = group->prefix == NULL ? find_option(group, *name) : NULL;
            ok = ok && (option == NULL || print_option(option, NULL, error));
        }
    }
    return ok;
}

/* Neighbours with one title are one section. */
static bool print_sections(const HelpPage *page, Error *error) {
    const char *title = "";
    bool ok = true;
    for (const OptionGroup *group = page->groups; group < page->groups + page->count; group++) {
        for (size_t i = 0; ok && group->prefix == NULL && i < group->count; i++) {
            if (is_main(page->command, &group->options[i])) {
                continue;
            }
            if (strcmp(group->title, title) != 0) {
                title = group->title;
                printf("\n%s:\n", title);
            }
            ok = print_option(&group->options[i], NULL, error);
        }
    }
    return ok;
}

/* Prints nothing unless `first` is the first group with a prefix that has the option. */
static bool print_pattern(const HelpPage *page, const OptionGroup *first, const Option *option,
                          Error *error) {
    Buffer files = {0};
    size_t count = 0;
    bool is_first = true;
    for (const OptionGroup *group = page->groups; group < page->groups + page->count; group++) {
        if (group->prefix != NULL && find_option(group, option->name) != NULL) {
            is_first &= group >= first;
            buffer_printf(&files, "%s%.*s", count++ == 0 ? "{" : ",",
                          (int)strlen(group->prefix) - 1, group->prefix);
        }
    }
    buffer_add_string(&files, "}-");
    const bool ok =
        buffer_ok(&files, error) &&
        (!is_first ||
         print_option(option, count > 1 ? buffer_text(&files).data : first->prefix, error));
    buffer_free(&files);
    return ok;
}

static bool print_file_options(const HelpPage *page, Error *error) {
    const char *heading = "\nReading each file:\n";
    bool ok = true;
    for (const OptionGroup *group = page->groups; group < page->groups + page->count; group++) {
        for (size_t i = 0; ok && group->prefix != NULL && i < group->count; i++) {
            fputs(heading, stdout);
            heading = "";
            ok = print_pattern(page, group, &group->options[i], error);
        }
    }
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
    const HelpPage page = {command, groups, group_count};
    bool ok = (command->main_options == NULL || print_main_options(&page, error)) &&
              print_sections(&page, error) && print_file_options(&page, error);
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
