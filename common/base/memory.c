#include "common/base/memory.h"

#include <malloc.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    HUGE_PAGES_FROM_BYTES = 4 << 20
};

/* Faulting in a large array 4 KiB at a time costs more than filling it. The advice covers its whole
 * mapping, which could not be resized in place if it were split. */
static void prefer_huge_pages(void *items) {
    const size_t before = (uintptr_t)items % (size_t)getpagesize();
    madvise((char *)items - before, before + malloc_usable_size(items), MADV_HUGEPAGE);
}

static void *reported(void *items, size_t bytes, Error *error) {
    if (items == NULL) {
        error_set(error, ERROR_NO_MEMORY, "out of memory");
    } else if (bytes >= HUGE_PAGES_FROM_BYTES) {
        prefer_huge_pages(items);
    }
    return items;
}

void *memory_new(size_t count, size_t size, Error *error) {
    return reported(count == 0 || size == 0 ? calloc(1, 1) : calloc(count, size), count * size,
                    error);
}

void *memory_resize(void *items, size_t count, size_t size, Error *error) {
    return reported(count == 0 || size == 0 ? realloc(items, 1) : reallocarray(items, count, size),
                    count * size, error);
}
