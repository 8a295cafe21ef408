#include "client/terminal.h"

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
    BAR_WIDTH = 20,
    USUAL_COLUMNS = 80
};

static const double REDRAW_SECONDS = 0.1;

/* Direction overrides count, because they can make one id read as another. */
static bool is_control(ucs4_t character) {
    return uc_is_cntrl(character) || uc_is_property_bidi_control(character);
}

void terminal_escape(Buffer *out, Text text) {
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
void grid_text(Grid *grid, Text text) {
    terminal_escape(&grid->cells, text);
    buffer_add(&grid->cells, "", 1);
}

void grid_headings(Grid *grid, const char *headings) {
    for (const char *at = headings; *at != '\0';) {
        const size_t size = strcspn(at, "\t");
        grid_text(grid, (Text){at, size});
        at += size + (at[size] == '\t');
    }
}

void grid_printf(Grid *grid, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_escaped(&grid->cells, format, arguments);
    va_end(arguments);
    buffer_add(&grid->cells, "", 1);
}

static int width_of(const char *text) {
    return u8_strwidth((const uint8_t *)text, "UTF-8");
}

static void print_cells(const Grid *grid, int *widths, size_t columns) {
    const Text cells = buffer_text(&grid->cells);
    const char *const end = cells.data + cells.size;
    size_t column = 0;
    for (const char *cell = cells.data; cell < end; cell += strlen(cell) + 1) {
        const int width = width_of(cell);
        widths[column] = width > widths[column] ? width : widths[column];
        column = (column + 1) % columns;
    }
    column = 0;
    int owed = 0; /* spaces wait for a cell to follow, so that no line ends with any */
    for (const char *cell = cells.data; cell < end; cell += strlen(cell) + 1) {
        const int padding = widths[column] - width_of(cell);
        const int before = grid->alignment[column] == 'r' ? padding : 0;
        owed += before;
        if (*cell != '\0') {
            printf("%*s%s", owed, "", cell);
            owed = 0;
        }
        owed += padding - before + 2;
        column = (column + 1) % columns;
        if (column == 0) {
            putchar('\n');
            owed = 0;
        }
    }
}

bool grid_print(Grid *grid, Error *error) {
    const size_t columns = strlen(grid->alignment);
    int *const widths = memory_new(columns, sizeof *widths, error);
    const bool ok = widths != NULL && buffer_ok(&grid->cells, error);
    if (ok) {
        print_cells(grid, widths, columns);
    }
    free(widths);
    grid_free(grid);
    return ok;
}

void grid_free(Grid *grid) {
    buffer_free(&grid->cells);
}

bool progress_is_shown(void) {
    const char *const kind = getenv("TERM");
    return isatty(STDERR_FILENO) && (kind == NULL || strcmp(kind, "dumb") != 0);
}

/* A line that wraps cannot be redrawn. */
static void cut_to_terminal(Buffer *line) {
    struct winsize window = {0};
    const bool known = ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0;
    const int columns = known ? window.ws_col : USUAL_COLUMNS;
    const uint8_t *const start = (const uint8_t *)line->data;
    while (line->size > 0 && width_of(line->data) >= columns) {
        ucs4_t last = 0;
        buffer_truncate(line, (size_t)(u8_prev(&last, start + line->size, start) - start));
    }
}

void progress_show(Progress *progress, size_t done, const char *format, ...) {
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

void progress_clear(Progress *progress) {
    if (progress->visible) {
        fputs("\r\x1b[K", stderr);
        progress->visible = false;
    }
}
