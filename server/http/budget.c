#include "server/http/budget.h"

#include "common/base/limits.h"

static bool refuse(const Budget *budget, Error *error) {
    return FAIL(error, ERROR_BUSY,
                "other transfers in flight are using the daemon's %zu MiB (--upload-mb); try again",
                budget->limit / MEBIBYTE);
}

bool budget_has_room(const Budget *budget, size_t bytes, Error *error) {
    return bytes <= LIMIT_SMALL_BODY_BYTES || atomic_load(&budget->used) + bytes <= budget->limit ||
           refuse(budget, error);
}

bool share_grow(Share *share, size_t bytes, Error *error) {
    if (bytes <= LIMIT_SMALL_BODY_BYTES || bytes <= share->held) {
        return true;
    }
    Budget *const budget = share->budget;
    const size_t extra = bytes - share->held;
    const size_t before = atomic_fetch_add(&budget->used, extra);
    /* Alone, any size passes: waiting would not help it. */
    if (before + extra > budget->limit && before > share->held) {
        atomic_fetch_sub(&budget->used, extra);
        return refuse(budget, error);
    }
    share->held = bytes;
    return true;
}

void share_release(Share *share) {
    if (share->held > 0) {
        atomic_fetch_sub(&share->budget->used, share->held);
        share->held = 0;
    }
}
