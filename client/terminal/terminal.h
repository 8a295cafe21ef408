/* Output for people. Ids and details come from other parties, so everything here shows a control
 * character, or a byte that is not UTF-8, as an escape such as \x1b. */
#ifndef BLINDPICK_TERMINAL_TERMINAL_H
#define BLINDPICK_TERMINAL_TERMINAL_H

#include "common/base/buffer.h"

#include <stdio.h>

/* One line on standard output. Both add the newline themselves. */
void terminal_line(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* One line on standard error, after "blindpick: ". */
void terminal_note(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* A table with aligned columns. Add its cells row by row, the headings first.
 *
 *     TextGrid grid = {.alignment = "lr"};
 *     text_grid_headings(&grid, "arm\testimate");
 *     text_grid_text(&grid, arm);
 *     text_grid_printf(&grid, "%.3f", estimate);
 *     return text_grid_print(&grid, error);
 */
typedef struct {
    const char *alignment; /* one letter a column: l for left, r for right */
    bool shortens_first;   /* its cells lose their middle where a terminal is too narrow */
    Buffer cells;          /* private */
} TextGrid;

/* Several cells, separated by tabs. */
void text_grid_headings(TextGrid *grid, const char *headings);
void text_grid_text(TextGrid *grid, Text text);
void text_grid_printf(TextGrid *grid, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Writes the table to standard output and frees it, also on failure. */
bool text_grid_print(TextGrid *grid, Error *error);
void text_grid_free(TextGrid *grid);

/* A bar on standard error, redrawn in place a few times a second. Where that is not a terminal it
 * prints nothing. Start from {.total = n}. One thread at a time. */
typedef struct {
    size_t total;
    /* private */
    double drawn_at;
    bool visible;
} ProgressBar;

/* Whether a bar would be seen. */
bool progress_is_shown(void);

/* The formatted status follows the bar, cut to the width of the terminal. */
void progress_show(ProgressBar *progress, size_t done, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Wipes the bar: call it before printing anything else, and at the end. */
void progress_clear(ProgressBar *progress);

#endif
