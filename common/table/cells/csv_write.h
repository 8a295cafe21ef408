/* Writes text into CSV so that a spreadsheet does not take it for a formula, at whichever separator
 * it splits the file. */
#ifndef BLINDPICK_CELLS_CSV_WRITE_H
#define BLINDPICK_CELLS_CSV_WRITE_H

#include "common/base/buffer.h"

/* One cell, in quotes where needed. The likes of =1+1 get an apostrophe in front, at the start and
 * after each separator or line end in the text. */
void csv_write_text(Buffer *out, Text text);

/* The same, but a plain negative number stays one: it is no formula, and no id. */
void csv_write_answer(Buffer *out, Text text);

/* Appends the text that csv_write_text was given, from the cell that it wrote. Unless the file is
 * known to be ours, only the guard at the start goes: ['a','-b'] is somebody's id. */
void csv_unguard(Buffer *out, Text cell, bool is_ours);

#endif
