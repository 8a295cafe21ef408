/* Our own allocations all pass through here, so that tests can fail each in turn. Release them with
 * free(). Running out is an error to report, never a reason to exit. */
#ifndef BLINDPICK_BASE_MEMORY_H
#define BLINDPICK_BASE_MEMORY_H

#include "common/base/error.h"

#include <stddef.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* `count` zeroed items. Not NULL for a count of 0. */
void *memory_new(size_t count, size_t size, Error *error);

/* Like realloc: new items are not zeroed, and on failure `items` is untouched. */
void *memory_resize(void *items, size_t count, size_t size, Error *error);

#endif
