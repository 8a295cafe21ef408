#include "client/run/arm_patterns.h"

#include "common/table/cells/encoding.h"

#include <fnmatch.h>

static bool mark_id(Text id, const IdTable *arms, bool *marks) {
    const uint32_t arm = ids_find(arms, id);
    if (arm != NO_INDEX) {
        marks[arm] = true;
    }
    return arm != NO_INDEX;
}

static bool mark_matches(Text pattern, const IdTable *arms, bool *marks) {
    Buffer copy = {0};
    buffer_add(&copy, pattern.data, pattern.size);
    bool found = false;
    for (uint32_t arm = 0; arm < arms->count; arm++) {
        const bool fits = fnmatch(buffer_text(&copy).data, ids_get(arms, arm).data, 0) == 0;
        marks[arm] |= fits;
        found |= fits;
    }
    buffer_free(&copy);
    return found;
}

bool arm_patterns_mark(const char *option, Text list, const IdTable *arms, bool *marks,
                       Error *error) {
    if (mark_id(list, arms, marks)) {
        return true;
    }
    for (size_t start = 0; start <= list.size;) {
        const char *const comma = memchr(list.data + start, ',', list.size - start);
        const size_t end = comma == NULL ? list.size : (size_t)(comma - list.data);
        const Text item = encoding_trim((Text){list.data + start, end - start});
        if (!mark_id(item, arms, marks) && !mark_matches(item, arms, marks)) {
            return FAIL(error, ERROR_INVALID, "%s: no arm fits '%.*s'", option, TEXT_ARGS(item));
        }
        start = end + 1;
    }
    return true;
}
