/* Whole files. The path "-" is standard input or output. An error names the path. */
#ifndef BLINDPICK_TERMINAL_FILES_H
#define BLINDPICK_TERMINAL_FILES_H

#include "common/base/buffer.h"
#include "common/base/ids.h"

/* Appends the file to `content`, which the caller frees, also after a failure. */
bool file_read(const char *path, Buffer *content, Error *error);

/* Adds the ids in a file that has one a line. Blank lines are skipped; a repeat is an error. */
bool file_read_ids(const char *path, IdTable *ids, Error *error);

/* Takes the first line off `rest`, and gives it without the spaces around it. */
Text file_next_line(Text *rest);

/* Only its owner may read the file, since what the client writes comes of scores. */
bool file_write(const char *path, Text content, Error *error);

/* To standard output. A file there gets the bytes exactly, and a terminal gets them harmless. */
bool file_print(Text content, Error *error);

/* What a message calls the file. */
const char *file_label(const char *path);

#endif
