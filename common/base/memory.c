#include "common/base/memory.h"

static void *reported(void *items, Error *error) {
    if (items == NULL) {
        error_set(error, ERROR_NO_MEMORY, "out of memory");
    }
    return items;
}

void *memory_new(size_t count, size_t size, Error *error) {
    return reported(count == 0 || size == 0 ? calloc(1, 1) : calloc(count, size), error);
}

void *memory_resize(void *items, size_t count, size_t size, Error *error) {
    return reported(count == 0 || size == 0 ? realloc(items, 1) : reallocarray(items, count, size),
                    error);
}
