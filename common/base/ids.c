#include "common/base/ids.h"

#include "common/base/array.h"
#include "common/base/limits.h"
#include "common/base/memory.h"

#include <unistr.h>
#include <xxhash.h>

static size_t first_slot(const IdTable *ids, Text id) {
    return XXH3_64bits_withSeed(id.data, id.size, ids->seed) & (ids->slot_count - 1);
}

/* The slot that holds the id, or the empty one where it belongs. A slot holds a number plus 1. */
static size_t slot_of(const IdTable *ids, Text id) {
    const size_t mask = ids->slot_count - 1;
    size_t slot = first_slot(ids, id);
    while (ids->slots[slot] != 0 && !text_equal(ids_get(ids, ids->slots[slot] - 1), id)) {
        slot = (slot + 1) & mask;
    }
    return slot;
}

static bool double_slots(IdTable *ids, Error *error) {
    const size_t slot_count = ids->slot_count == 0 ? 16 : 2 * ids->slot_count;
    uint32_t *const slots = memory_new(slot_count, sizeof *slots, error);
    if (slots == NULL) {
        return false;
    }
    free(ids->slots);
    ids->slots = slots;
    ids->slot_count = slot_count;
    /* An address that callers cannot know keeps them from choosing ids that collide. */
    ids->seed = (uintptr_t)slots;
    for (uint32_t index = 0; index < ids->count; index++) {
        size_t slot = first_slot(ids, ids_get(ids, index));
        while (slots[slot] != 0) { /* no two are alike, so none is compared */
            slot = (slot + 1) & (slot_count - 1);
        }
        slots[slot] = index + 1;
    }
    return true;
}

uint32_t ids_find(const IdTable *ids, Text id) {
    return ids->count == 0 ? NO_INDEX : ids->slots[slot_of(ids, id)] - 1;
}

bool ids_intern(IdTable *ids, Text id, uint32_t *index, Error *error) {
    if (2 * ids->count >= ids->slot_count && !double_slots(ids, error)) {
        return false;
    }
    const size_t slot = slot_of(ids, id);
    if (ids->slots[slot] == 0) {
        if (!ARRAY_RESERVE(ids->starts, ids->start_capacity, ids->count + 2, error)) {
            return false;
        }
        const size_t start = ids->bytes.size;
        buffer_add(&ids->bytes, id.data, id.size);
        buffer_add(&ids->bytes, "", 1);
        if (!buffer_ok(&ids->bytes, error)) {
            buffer_truncate(&ids->bytes, start);
            return false;
        }
        ids->starts[ids->count++] = start;
        ids->starts[ids->count] = ids->bytes.size;
        ids->slots[slot] = (uint32_t)ids->count;
    }
    *index = ids->slots[slot] - 1;
    return true;
}

Text ids_get(const IdTable *ids, uint32_t index) {
    const size_t start = ids->starts[index];
    return (Text){ids->bytes.data + start, ids->starts[index + 1] - start - 1};
}

size_t ids_memory(const IdTable *ids) {
    return ids->bytes.size + ids->count * sizeof *ids->starts +
           ids->slot_count * sizeof *ids->slots;
}

void ids_free(IdTable *ids) {
    buffer_free(&ids->bytes);
    free(ids->starts);
    free(ids->slots);
    *ids = (IdTable){0};
}

bool id_check(Text id, Error *error) {
    if (id.size == 0) {
        return FAIL(error, ERROR_INVALID, "an id cannot be empty");
    }
    if (id.size > LIMIT_ID_BYTES) {
        return FAIL(error, ERROR_INVALID, "an id has at most %zu bytes, and '%.40s...' has %zu",
                    LIMIT_ID_BYTES, id.data, id.size);
    }
    if (memchr(id.data, '\0', id.size) != NULL ||
        u8_check((const uint8_t *)id.data, id.size) != NULL) {
        return FAIL(error, ERROR_INVALID, "an id must be UTF-8 text without NUL");
    }
    return true;
}
