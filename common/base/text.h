/* A borrowed run of bytes. It need not end in NUL. */
#ifndef BLINDPICK_BASE_TEXT_H
#define BLINDPICK_BASE_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

typedef struct {
    const char *data; /* NULL for "absent" */
    size_t size;
} Text;

/* NULL gives the absent text. */
static inline Text text_of(const char *string) {
    return (Text){string, string == NULL ? 0 : strlen(string)};
}

static inline bool text_equal(Text a, Text b) {
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

/* The arguments of "%.*s", cut to a length that suits a message. */
#define TEXT_ARGS(text) (int)((text).size < 256 ? (text).size : 256), (text).data

#endif
