#include "client/terminal/terminal.h"

#include "common/base/clock.h"
#include "common/base/memory.h"

#include <stdarg.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unictype.h>
#include <unistd.h>
#include <unistr.h>
#include <uniwidth.h>

enum {
    LINE_BYTES = 4096,
    GAP = 2,
    SHORTEST_CELL = 16,
    BAR_WIDTH = 16,
    USUAL_COLUMNS = 80
};

static const double REDRAW_SECONDS = 0.1;

/* Direction overrides count, because they can make one id read as another. */
static bool is_control(ucs4_t character) {
    return uc_is_cntrl(character) || uc_is_property_bidi_control(character);
}

static void terminal_escape(Buffer *out, Text text) {
    const uint8_t *const bytes = (const uint8_t *)text.data;
    for (size_t at = 0; at < text.size;) {
        ucs4_t character = 0;
        const int size = u8_mbtoucr(&character, bytes + at, text.size - at);
        if (size < 0 || (size == 1 && is_control(character))) {
            buffer_printf(out, "\\x%02x", bytes[at]);
        } else if (is_control(character)) {
            buffer_printf(out, "\\u%04x", character);
        } else {
            buffer_add(out, bytes + at, (size_t)size);
        }
        at += size < 0 ? 1 : (size_t)size;
    }
}

__attribute__((format(printf, 2, 0))) static void add_escaped(Buffer *out, const char *format,
                                                              va_list arguments) {
    char line[LINE_BYTES];
    vsnprintf(line, sizeof line, format, arguments);
    terminal_escape(out, text_of(line));
}

static void finish_line(FILE *stream, const char *prefix, Buffer *line) {
    fprintf(stream, "%s%s\n", prefix, line->failed ? "out of memory" : buffer_text(line).data);
    buffer_free(line);
}

void terminal_line(const char *format, ...) {
    Buffer line = {0};
    va_list arguments;
    va_start(arguments, format);
    add_escaped(&line, format, arguments);
    va_end(arguments);
    finish_line(stdout, "", &line);
}

void terminal_note(const char *format, ...) {
    Buffer line = {0};
    va_list arguments;
    va_start(arguments, format);
    add_escaped(&line, format, arguments);
    va_end(arguments);
    fflush(stdout);
    finish_line(stderr, "blindpick: ", &line);
}

/* Each cell is stored escaped, and ends with a NUL. */
void text_grid_text(TextGrid *grid, Text text) {
    terminal_escape(&grid->cells, text);
    buffer_add(&grid->cells, "", 1);
}

void text_grid_headings(TextGrid *grid, const char *headings) {
    for (const char *at = headings; *at != '\0';) {
        const size_t size = strcspn(at, "\t");
        text_grid_text(grid, (Text){at, size});
        at += size + (at[size] == '\t');
    }
}

void text_grid_printf(TextGrid *grid, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_escaped(&grid->cells, format, arguments);
    va_end(arguments);
    buffer_add(&grid->cells, "", 1);
}

static int width_of(const char *text) {
    return u8_strwidth((const uint8_t *)text, "UTF-8");
}

/* 0 where the file is not a terminal. */
static int columns_of(int file) {
    struct winsize window = {0};
    return ioctl(file, TIOCGWINSZ, &window) == 0 ? window.ws_col : 0;
}

/* How many bytes from the start of the text fit in `width` columns. */
static size_t bytes_within(const char *text, int width) {
    const uint8_t *const start = (const uint8_t *)text;
    const uint8_t *end = start;
    ucs4_t character = 0;
    for (const uint8_t *next = u8_next(&character, end); next != NULL;
         next = u8_next(&character, end)) {
        width -= uc_width(character, "UTF-8");
        if (width < 0) {
            break;
        }
        end = next;
    }
    return (size_t)(end - start);
}

static void measure_cells(const TextGrid *grid, int *widths, size_t columns) {
    const Text cells = buffer_text(&grid->cells);
    size_t column = 0;
    for (const char *cell = cells.data; cell < cells.data + cells.size; cell += strlen(cell) + 1) {
        const int width = width_of(cell);
        widths[column] = width > widths[column] ? width : widths[column];
        column = (column + 1) % columns;
    }
    int room = columns_of(STDOUT_FILENO);
    for (column = 1; column < columns; column++) {
        room -= GAP + widths[column];
    }
    if (grid->shortens_first && room >= SHORTEST_CELL && room < widths[0]) {
        widths[0] = room;
    }
}

/* Returns the width that it took. */
static int print_shortened(const char *cell, int width) {
    const int head = (int)bytes_within(cell, (width - 2) / 2);
    const int head_width = u8_width((const uint8_t *)cell, (size_t)head, "UTF-8");
    const int surplus = width_of(cell) - (width - 2 - head_width);
    const char *const tail = cell + bytes_within(cell, surplus + 1);
    printf("%.*s..%s", head, cell, tail);
    return head_width + 2 + width_of(tail);
}

static void print_cells(const TextGrid *grid, const int *widths, size_t columns) {
    const Text cells = buffer_text(&grid->cells);
    size_t column = 0;
    int owed = 0; /* spaces wait for a cell to follow, so that no line ends with any */
    for (const char *cell = cells.data; cell < cells.data + cells.size; cell += strlen(cell) + 1) {
        const int padding = widths[column] - width_of(cell);
        if (padding < 0) {
            owed = widths[column] - print_shortened(cell, widths[column]);
        } else if (*cell == '\0') {
            owed += padding;
        } else {
            const int before = grid->alignment[column] == 'r' ? padding : 0;
            printf("%*s%s", owed + before, "", cell);
            owed = padding - before;
        }
        owed += GAP;
        column = (column + 1) % columns;
        if (column == 0) {
            putchar('\n');
            owed = 0;
        }
    }
}

bool text_grid_print(TextGrid *grid, Error *error) {
    const size_t columns = strlen(grid->alignment);
    int *const widths = memory_new(columns, sizeof *widths, error);
    const bool ok = widths != NULL && buffer_ok(&grid->cells, error);
    if (ok) {
        measure_cells(grid, widths, columns);
        print_cells(grid, widths, columns);
    }
    free(widths);
    text_grid_free(grid);
    return ok;
}

void text_grid_free(TextGrid *grid) {
    buffer_free(&grid->cells);
}

bool progress_is_shown(void) {
    const char *const kind = getenv("TERM");
    return isatty(STDERR_FILENO) && (kind == NULL || strcmp(kind, "dumb") != 0);
}

/* A line that wraps cannot be redrawn. The terminal may add ^C to it. */
static void cut_to_terminal(Buffer *line) {
    const int columns = columns_of(STDERR_FILENO);
    buffer_truncate(line, bytes_within(line->data, (columns > 0 ? columns : USUAL_COLUMNS) - 3));
}

void progress_show(ProgressBar *progress, size_t done, const char *format, ...) {
    const double now = clock_seconds();
    if ((progress->visible && now - progress->drawn_at < REDRAW_SECONDS) || !progress_is_shown()) {
        return;
    }
    Buffer line = {0};
    buffer_add_string(&line, "[");
    for (size_t i = 1; i <= BAR_WIDTH; i++) {
        buffer_add_string(&line, i * progress->total <= done * BAR_WIDTH ? "#" : "-");
    }
    buffer_printf(&line, "] %zu/%zu  ", done, progress->total);
    va_list arguments;
    va_start(arguments, format);
    add_escaped(&line, format, arguments);
    va_end(arguments);
    if (!line.failed) {
        cut_to_terminal(&line);
        fflush(stdout);
        fprintf(stderr, "\r%s\x1b[K", line.data);
        progress->drawn_at = now;
        progress->visible = true;
    }
    buffer_free(&line);
}

void progress_clear(ProgressBar *progress) {
    if (progress->visible) {
        fputs("\r\x1b[K", stderr);
        progress->visible = false;
    }
}
