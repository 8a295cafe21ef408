#include "client/terminal/files.h"

#include "client/terminal/terminal.h"
#include "common/base/limits.h"
#include "common/table/cells/encoding.h"
#include "common/table/scores/id_list.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    READ_BYTES = 1 << 16
};

static bool is_standard(const char *path) {
    return strcmp(path, "-") == 0;
}

const char *file_label(const char *path) {
    return is_standard(path) ? "standard input" : path;
}

bool file_read(const char *path, Buffer *content, Error *error) {
    if (is_standard(path) && feof(stdin)) {
        return FAIL(error, ERROR_UNREADABLE, "only one file can be standard input");
    }
    FILE *const file = is_standard(path) ? stdin : fopen(path, "rbe");
    if (file == NULL) {
        return FAIL(error, ERROR_UNREADABLE, "cannot read %s: %s", path, strerror(errno));
    }
    char block[READ_BYTES];
    size_t size = sizeof block;
    while (size == sizeof block && !content->failed) {
        size = fread(block, 1, sizeof block, file);
        buffer_add(content, block, size);
    }
    const bool ok = !ferror(file) || FAIL(error, ERROR_UNREADABLE, "cannot read %s: %s",
                                          file_label(path), strerror(errno));
    if (file != stdin) {
        fclose(file);
    }
    return ok && buffer_ok(content, error);
}

Text file_next_line(Text *rest) {
    const char *const newline = memchr(rest->data, '\n', rest->size);
    const Text line = {rest->data, newline == NULL ? rest->size : (size_t)(newline - rest->data)};
    const size_t taken = line.size + (newline != NULL);
    *rest = (Text){rest->data + taken, rest->size - taken};
    return encoding_trim(line);
}

bool file_read_ids(const char *path, IdTable *ids, Error *error) {
    Buffer content = {0};
    const bool ok = file_read(path, &content, error) &&
                    (id_list_read(buffer_text(&content), LIMIT_ROUNDS, ids, error) ||
                     FAIL_AT(error, "%s", file_label(path)));
    buffer_free(&content);
    return ok && (ids->count > 0 || FAIL(error, ERROR_INVALID, "%s is empty", file_label(path)));
}

/* A device or a pipe keeps its mode, and so does a file that is not ours to change. */
static FILE *open_private(const char *path) {
    const int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (descriptor < 0) {
        return NULL;
    }
    struct stat status;
    if (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode)) {
        fchmod(descriptor, 0600);
    }
    FILE *const file = fdopen(descriptor, "wb");
    if (file == NULL) {
        close(descriptor);
    }
    return file;
}

bool file_write(const char *path, Text content, Error *error) {
    FILE *const file = is_standard(path) ? stdout : open_private(path);
    bool ok = file != NULL;
    if (ok) {
        ok = fwrite(content.data, 1, content.size, file) == content.size;
        ok = (file == stdout ? fflush(file) : fclose(file)) == 0 && ok;
    }
    return ok || FAIL(error, ERROR_INTERNAL, "cannot write %s: %s",
                      is_standard(path) ? "standard output" : path, strerror(errno));
}

bool file_print(Text content, Error *error) {
    if (!isatty(STDOUT_FILENO)) {
        return file_write("-", content, error);
    }
    for (Text rest = encoding_skip_mark(content); rest.size > 0;) {
        const Text line = file_next_line(&rest);
        terminal_line("%.*s", (int)line.size, line.data);
    }
    return true;
}
