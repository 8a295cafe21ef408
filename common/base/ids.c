#include "common/base/ids.h"

#include "common/base/array.h"
#include "common/base/limits.h"
#include "common/base/memory.h"

#include <unistr.h>
#include <xxhash.h>

/* A slot holds a number plus 1, and in the bits that this leaves free, a part of the id's hash. So
 * a search hardly ever reads another id, which in a large table would miss the cache. */
typedef struct {
    size_t slot; /* that holds the id, or the empty one where it belongs */
    uint32_t tag;
} Place;

static uint32_t number_in(const IdTable *ids, size_t slot) {
    return (uint32_t)(ids->slots[slot] & (ids->slot_count - 1)) - 1;
}

static Place place_of(const IdTable *ids, Text id) {
    const size_t mask = ids->slot_count - 1;
    const uint64_t hash = XXH3_64bits_withSeed(id.data, id.size, ids->seed);
    Place place = {hash & mask, (uint32_t)(hash & ~mask)};
    while (ids->slots[place.slot] != 0 &&
           ((ids->slots[place.slot] & ~mask) != place.tag ||
            !text_equal(ids_get(ids, number_in(ids, place.slot)), id))) {
        place.slot = (place.slot + 1) & mask;
    }
    return place;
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
        const Place place = place_of(ids, ids_get(ids, index));
        slots[place.slot] = place.tag | (index + 1);
    }
    return true;
}

uint32_t ids_find(const IdTable *ids, Text id) {
    return ids->count == 0 ? NO_INDEX : number_in(ids, place_of(ids, id).slot);
}

bool ids_intern(IdTable *ids, Text id, uint32_t *index, Error *error) {
    if (2 * ids->count >= ids->slot_count && !double_slots(ids, error)) {
        return false;
    }
    const Place place = place_of(ids, id);
    if (ids->slots[place.slot] == 0) {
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
        ids->slots[place.slot] = place.tag | (uint32_t)ids->count;
    }
    *index = number_in(ids, place.slot);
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
