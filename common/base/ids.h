/* A set of ids, each numbered from 0 in the order it was added. Start from {0}. */
#ifndef BLINDPICK_BASE_IDS_H
#define BLINDPICK_BASE_IDS_H

#include "common/base/buffer.h"

#include <stdint.h>

#define NO_INDEX UINT32_MAX

typedef struct {
    size_t count;
    /* private */
    Buffer bytes;
    size_t *starts;
    size_t start_capacity;
    uint32_t *slots;
    size_t slot_count;
    uint64_t seed;
} IdTable;

/* The id's number, or NO_INDEX. */
uint32_t ids_find(const IdTable *ids, Text id);

/* Copies the id in unless it is there, and gives its number. It was new if `count` grew. */
bool ids_intern(IdTable *ids, Text id, uint32_t *index, Error *error);

/* Followed by a NUL, and valid until the next id is added. */
Text ids_get(const IdTable *ids, uint32_t index);

size_t ids_memory(const IdTable *ids);
void ids_free(IdTable *ids);

/* An arm or task id is 1 to 256 bytes of UTF-8 without NUL. */
bool id_check(Text id, Error *error);

#endif
