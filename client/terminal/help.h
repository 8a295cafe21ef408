/* Writes --help. The man pages and the shell completion are made from it, so its layout is regular:
 * a usage line, paragraphs, then sections whose headings end with a colon. An option starts with
 * two spaces and two dashes, and two or more spaces or a line break come before what it does. One
 * that several files have is given once, as the shell would expand it: --{history,kernel}-drop. */
#ifndef BLINDPICK_TERMINAL_HELP_H
#define BLINDPICK_TERMINAL_HELP_H

#include "client/terminal/command.h"
#include "common/base/options.h"

bool help_print(const Command *command, const OptionGroup *groups, size_t group_count,
                Error *error);

#endif
