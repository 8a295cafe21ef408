#include "common/base/error.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistr.h>

/* A detail may quote bad input or be cut inside a character, and JSON takes neither. */
static void replace_invalid_bytes(char *detail) {
    uint8_t *const bytes = (uint8_t *)detail;
    const size_t size = strlen(detail);
    const uint8_t *invalid = u8_check(bytes, size);
    while (invalid != NULL) {
        const size_t at = (size_t)(invalid - bytes);
        bytes[at] = '?';
        invalid = u8_check(bytes + at, size - at);
    }
}

void error_set(Error *error, ErrorKind kind, const char *format, ...) {
    char detail[ERROR_DETAIL_BYTES]; /* an argument may be the old detail */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(detail, sizeof detail, format, arguments);
    va_end(arguments);
    replace_invalid_bytes(detail);
    error->kind = kind;
    memcpy(error->detail, detail, strlen(detail) + 1);
}

void error_locate(Error *error, const char *format, ...) {
    char where[ERROR_DETAIL_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(where, sizeof where, format, arguments);
    va_end(arguments);
    error_set(error, error->kind, "%s: %s", where, error->detail);
}
