/* The options that read what another program writes. */
#ifndef BLINDPICK_CELLS_TOOLS_H
#define BLINDPICK_CELLS_TOOLS_H

#include "common/table/cells/table_options.h"

/* Its options may point into it: do not copy it. */
typedef struct {
    TableOptions options;
    char metric[128];
} ToolOptions;

/* `given`, with what its tool says about this file for each option that it leaves open. Tasks are
 * told apart across the tool's files, unless they are `scheduled` and so have the user's own ids.
 */
bool tool_options(const TableOptions *given, Text file, bool scheduled, ToolOptions *tool,
                  Error *error);

/* Which of a folder's files are the tool's, for fnmatch with FNM_EXTMATCH. */
const char *tool_file_pattern(const char *name, Error *error);

#endif
