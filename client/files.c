#include "client/files.h"

#include <errno.h>
#include <stdio.h>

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

static bool is_blank(char byte) {
    return byte == ' ' || byte == '\t' || byte == '\r';
}

Text file_next_line(Text *rest) {
    const char *const newline = memchr(rest->data, '\n', rest->size);
    Text line = {rest->data, newline == NULL ? rest->size : (size_t)(newline - rest->data)};
    const size_t taken = line.size + (newline != NULL);
    *rest = (Text){rest->data + taken, rest->size - taken};
    while (line.size > 0 && is_blank(line.data[0])) {
        line = (Text){line.data + 1, line.size - 1};
    }
    while (line.size > 0 && is_blank(line.data[line.size - 1])) {
        line.size--;
    }
    return line;
}

static bool add_new_id(IdTable *ids, Text id, Error *error) {
    if (ids_find(ids, id) != NO_INDEX) {
        return FAIL(error, ERROR_INVALID, "\"%.*s\" is listed twice", TEXT_ARGS(id));
    }
    uint32_t index = 0;
    return id_check(id, error) && ids_intern(ids, id, &index, error);
}

bool file_read_ids(const char *path, IdTable *ids, Error *error) {
    Buffer content = {0};
    bool ok = file_read(path, &content, error);
    Text rest = buffer_text(&content);
    if (ok && strncmp(rest.data, "\xEF\xBB\xBF", 3) == 0) {
        rest = (Text){rest.data + 3, rest.size - 3};
    }
    for (size_t line = 1; ok && rest.size > 0; line++) {
        const Text id = file_next_line(&rest);
        ok = id.size == 0 || add_new_id(ids, id, error) ||
             FAIL_AT(error, "%s, line %zu", file_label(path), line);
    }
    buffer_free(&content);
    return ok && (ids->count > 0 || FAIL(error, ERROR_INVALID, "%s is empty", file_label(path)));
}

bool file_write(const char *path, Text content, Error *error) {
    FILE *const file = is_standard(path) ? stdout : fopen(path, "wbe");
    bool ok = file != NULL;
    if (ok) {
        ok = fwrite(content.data, 1, content.size, file) == content.size;
        ok = (file == stdout ? fflush(file) : fclose(file)) == 0 && ok;
    }
    return ok || FAIL(error, ERROR_INTERNAL, "cannot write %s: %s",
                      is_standard(path) ? "standard output" : path, strerror(errno));
}
