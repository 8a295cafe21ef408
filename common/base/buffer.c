#include "common/base/buffer.h"

#include "common/base/array.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

bool buffer_reserve(Buffer *buffer, size_t extra) {
    Error unused;
    buffer->failed =
        buffer->failed || extra > SIZE_MAX / 2 ||
        !ARRAY_RESERVE(buffer->data, buffer->capacity, buffer->size + extra + 1, &unused);
    return !buffer->failed;
}

void buffer_add_string(Buffer *buffer, const char *string) {
    buffer_add(buffer, string, strlen(string));
}

void buffer_prepend(Buffer *buffer, Text text) {
    if (buffer_reserve(buffer, text.size)) {
        memmove(buffer->data + text.size, buffer->data, buffer->size);
        memcpy(buffer->data, text.data, text.size);
        buffer->size += text.size;
        buffer->data[buffer->size] = '\0';
    }
}

void buffer_printf(Buffer *buffer, const char *format, ...) {
    size_t needed = 64;
    while (buffer_reserve(buffer, needed)) {
        const size_t room = buffer->capacity - buffer->size;
        va_list arguments;
        va_start(arguments, format);
        const int written = vsnprintf(buffer->data + buffer->size, room, format, arguments);
        va_end(arguments);
        needed = written < 0 ? SIZE_MAX : (size_t)written;
        if (needed < room) {
            buffer->size += needed;
            return;
        }
        buffer->data[buffer->size] = '\0';
    }
}

void buffer_truncate(Buffer *buffer, size_t size) {
    buffer->size = size;
    buffer->failed = false;
    if (buffer->data != NULL) {
        buffer->data[size] = '\0';
    }
}

void buffer_free(Buffer *buffer) {
    free(buffer->data);
    *buffer = (Buffer){0};
}
