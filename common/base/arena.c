#include "common/base/arena.h"

#include "common/base/memory.h"

#include <stdint.h>

enum {
    HUGE_PAGE_BYTES = 2 << 20,
    FEW_PAGES = 8
};

struct ArenaBlock {
    struct ArenaBlock *older;
    max_align_t items[];
};

void *arena_new(Arena *arena, size_t count, size_t size) {
    Error unused;
    const bool fits = size == 0 || count <= SIZE_MAX / 2 / size;
    /* An array of a few huge pages gets whole ones. The small pages at its ragged ends would take
     * longer to fault in than all the rest, and the room that is never touched takes no memory. */
    const size_t pages = count * size / HUGE_PAGE_BYTES;
    const size_t room = pages > 0 && pages < FEW_PAGES ? HUGE_PAGE_BYTES : 0;
    struct ArenaBlock *const block =
        fits ? memory_new(1, sizeof *block + count * size + 2 * room, &unused) : NULL;
    if (block == NULL) {
        arena->failed = true;
        return NULL;
    }
    block->older = arena->newest;
    arena->newest = block;
    arena->bytes += count * size;
    return (char *)block->items + (room == 0 ? 0 : -(uintptr_t)block->items % room);
}

void arena_free(Arena *arena) {
    while (arena->newest != NULL) {
        struct ArenaBlock *const older = arena->newest->older;
        free(arena->newest);
        arena->newest = older;
    }
    *arena = (Arena){0};
}
