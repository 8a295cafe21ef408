/* Scratch space for one computation: take several arrays, check once, free them together.
 *
 *     Arena arena = {0};
 *     double *gram = ARENA_NEW(&arena, double, d * d);
 *     double *variance = ARENA_NEW(&arena, double, n);
 *     const bool ok = arena_ok(&arena, error) && solve(gram, variance, error);
 *     arena_free(&arena);
 */
#ifndef BLINDPICK_BASE_ARENA_H
#define BLINDPICK_BASE_ARENA_H

#include "common/base/error.h"

#include <stddef.h>

typedef struct {
    struct ArenaBlock *newest;
    size_t bytes;
    bool failed;
} Arena;

/* `count` zeroed items, or NULL, after which arena_ok fails. */
void *arena_new(Arena *arena, size_t count, size_t size);

#define ARENA_NEW(arena, type, count) ((type *)arena_new((arena), (count), sizeof(type)))

static inline bool arena_ok(const Arena *arena, Error *error) {
    return !arena->failed || FAIL(error, ERROR_NO_MEMORY, "out of memory");
}

/* Frees every array and leaves the arena ready for use. */
void arena_free(Arena *arena);

#endif
