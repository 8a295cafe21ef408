/* Arrays that grow by doubling. */
#ifndef BLINDPICK_BASE_ARRAY_H
#define BLINDPICK_BASE_ARRAY_H

#include "common/base/error.h"

#include <stddef.h>

bool array_grow(void *items_address, size_t *capacity, size_t needed, size_t item_size,
                Error *error);

/* Makes room for `needed` items in the array whose pointer is at `items_address`, which may move.
 * New items are not zeroed. On failure the array is untouched. The owner frees it. */
static inline bool array_reserve(void *items_address, size_t *capacity, size_t needed,
                                 size_t item_size, Error *error) {
    return needed <= *capacity || array_grow(items_address, capacity, needed, item_size, error);
}

#define ARRAY_RESERVE(items, capacity, needed, error)                                              \
    array_reserve(&(items), &(capacity), (needed), sizeof *(items), (error))

#endif
