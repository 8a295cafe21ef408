/* Command-line options, declared as data, and the one parser of the client and the daemons. */
#ifndef BLINDPICK_BASE_OPTIONS_H
#define BLINDPICK_BASE_OPTIONS_H

#include "common/base/buffer.h"
#include "common/base/memory.h"

#include <stdint.h>

enum {
    OPTION_MOST_REPEATS = 256,
    OPTIONS_MOST = 256 /* in all groups together */
};

/* The values of an option that may be given several times. */
typedef struct {
    const char *items[OPTION_MOST_REPEATS];
    size_t count;
} OptionList;

/* Exactly one target is set. An option that is not given leaves it alone, so set defaults first.
 * Strings borrow from argv or the environment. */
typedef struct {
    const char *name;  /* without the dashes */
    const char *value; /* its name in --help, such as "FILE"; NULL for a flag */
    const char *help;  /* lower case, without a full stop; --help adds choices and environment */

    bool *flag;
    const char **string;
    OptionList *list;
    double *number;  /* finite */
    uint64_t *count; /* a whole number from `least` to `most` */
    uint64_t least;
    uint64_t most;    /* 0 for "below 2^53" */
    unsigned *choice; /* the place of the value in `choices` */

    const char *const *choices; /* ends with NULL; it can also limit a `string` or a `list` */
    const char *environment;    /* optional: the variable that is read when it is not given */
    bool *given;                /* optional: set to true when it is */
} Option;

typedef struct {
    const char *title; /* the heading in --help, without a colon; unused with a prefix */
    const Option *options;
    size_t count;
    const char *prefix; /* optional: "kernel-" makes "drop" --kernel-drop */
} OptionGroup;

#define OPTION_GROUP(title, options) ((OptionGroup){(title), (options), COUNT_OF(options), NULL})

/* Scripts rely on what each accepts. */
typedef enum {
    /* Names are written in full, and a value is given once. Operands may stand anywhere. */
    SYNTAX_COMMAND,
    /* A name may be cut short, the last of a repeat wins, and no value is empty. Options end at the
     * first operand, and --version is known. No error quotes a number, since a URL with a password
     * may have landed in its place. */
    SYNTAX_DAEMON
} OptionSyntax;

typedef struct {
    bool wants_help; /* with either of these, the targets are not to be used */
    bool wants_version;
    int first_operand; /* its place in argv, which may have been reordered; argc for none */
} OptionsFound;

/* Fills the targets from argv, or else from the environment. Call it once in a process. */
bool options_read(OptionSyntax syntax, int argc, char **argv, const OptionGroup *groups,
                  size_t group_count, OptionsFound *found, Error *error);

/* Reads an operand as a `count` option is read. */
bool options_read_count(const char *text, uint64_t least, uint64_t most, uint64_t *count,
                        Error *error);

/* Appends "a, b, c". */
void options_add_choices(Buffer *out, const char *const *choices);

#endif
