/* Bytes that grow. A failed append is remembered and later ones do nothing, so a writer checks
 * once, with buffer_ok. Start from {0}. */
#ifndef BLINDPICK_BASE_BUFFER_H
#define BLINDPICK_BASE_BUFFER_H

#include "common/base/error.h"
#include "common/base/text.h"

typedef struct {
    char *data; /* NULL until the first append; after it a NUL follows the last byte */
    size_t size;
    size_t capacity;
    bool failed;
} Buffer;

void buffer_add_string(Buffer *buffer, const char *string);
void buffer_prepend(Buffer *buffer, Text text);
void buffer_printf(Buffer *buffer, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Makes room for `extra` more bytes. */
bool buffer_reserve(Buffer *buffer, size_t extra);

/* Inline, since JSON is written a few bytes at a time. */
static inline void buffer_add(Buffer *buffer, const void *bytes, size_t size) {
    const bool has_room = !buffer->failed && size < buffer->capacity - buffer->size;
    if (!has_room && !buffer_reserve(buffer, size)) {
        return;
    }
    char *const end = buffer->data + buffer->size;
    buffer->size += size;
    if (size > 0) {
        memcpy(end, bytes, size);
    }
    end[size] = '\0';
}

/* Keeps the first `size` bytes, and forgets a failure. */
void buffer_truncate(Buffer *buffer, size_t size);

static inline bool buffer_ok(const Buffer *buffer, Error *error) {
    return !buffer->failed || FAIL(error, ERROR_NO_MEMORY, "out of memory");
}

/* Valid until the buffer changes. */
static inline Text buffer_text(const Buffer *buffer) {
    return (Text){buffer->data == NULL ? "" : buffer->data, buffer->size};
}

void buffer_free(Buffer *buffer);

#endif
