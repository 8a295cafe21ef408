/* Every text that blindpick reads is UTF-8. */
#ifndef BLINDPICK_CELLS_ENCODING_H
#define BLINDPICK_CELLS_ENCODING_H

#include "common/base/error.h"
#include "common/base/text.h"

/* The text after its byte order mark, if it has one. */
Text encoding_skip_mark(Text text);

/* Refuses anything but UTF-8 without NUL, naming the line or the file's format. */
bool encoding_check(Text text, Error *error);

/* Refuses a workbook, an archive and the like, saying what to save instead. */
bool encoding_refuse_binary(Text text, Error *error);

/* The text without the white space at its ends, no-break and zero-width spaces included. */
Text encoding_trim(Text text);

/* Takes what stands before the next `mark` off `rest`, which is absent once no mark is left. The
 * mark '\n' stands for any line end. */
Text encoding_take(Text *rest, char mark);

/* The line ends among the bytes from `start` up to `end`. */
size_t encoding_count_lines(Text text, size_t start, size_t end);

/* Its start, of at most `most` bytes and whole characters. */
Text encoding_cut(Text text, size_t most);

#endif
