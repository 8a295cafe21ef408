/* The memory that all large bodies and replies in flight may take together. */
#ifndef BLINDPICK_HTTP_BUDGET_H
#define BLINDPICK_HTTP_BUDGET_H

#include "common/base/error.h"

#include <stdatomic.h>
#include <stddef.h>

typedef struct {
    size_t limit;
    atomic_size_t used;
} Budget;

/* One request's part. Small ones are free, so that large uploads never lock out single rewards. */
typedef struct {
    Budget *budget;
    size_t held;
} Share;

/* Whether `bytes` would fit now. Nothing is held for them: a client that announces much and sends
 * little must not keep others out. */
bool budget_has_room(const Budget *budget, size_t bytes, Error *error);

/* Grows the share to `bytes`, or fails with ERROR_BUSY. */
bool share_grow(Share *share, size_t bytes, Error *error);

void share_release(Share *share);

#endif
