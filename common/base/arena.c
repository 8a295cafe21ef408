#include "common/base/arena.h"

#include "common/base/memory.h"

#include <stdint.h>

struct ArenaBlock {
    struct ArenaBlock *older;
    max_align_t items[];
};

void *arena_new(Arena *arena, size_t count, size_t size) {
    Error unused;
    const bool fits = size == 0 || count <= SIZE_MAX / 2 / size;
    struct ArenaBlock *const block =
        fits ? memory_new(1, sizeof *block + count * size, &unused) : NULL;
    if (block == NULL) {
        arena->failed = true;
        return NULL;
    }
    block->older = arena->newest;
    arena->newest = block;
    arena->bytes += count * size;
    return block->items;
}

void arena_free(Arena *arena) {
    while (arena->newest != NULL) {
        struct ArenaBlock *const older = arena->newest->older;
        free(arena->newest);
        arena->newest = older;
    }
    *arena = (Arena){0};
}
