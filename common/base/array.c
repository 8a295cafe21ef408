#include "common/base/array.h"

#include "common/base/memory.h"

#include <string.h>

bool array_grow(void *items_address, size_t *capacity, size_t needed, size_t item_size,
                Error *error) {
    const size_t doubled = *capacity < 4 ? 8 : 2 * *capacity;
    const size_t grown = needed > doubled ? needed : doubled;
    void *items = NULL;
    memcpy(&items, items_address, sizeof items);
    items = memory_resize(items, grown, item_size, error);
    if (items == NULL) {
        return false;
    }
    memcpy(items_address, &items, sizeof items);
    *capacity = grown;
    return true;
}
