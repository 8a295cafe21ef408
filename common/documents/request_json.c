#include "common/documents/request_json.h"

#include "common/base/array.h"
#include "common/base/limits.h"
#include "common/base/memory.h"
#include "common/json/fields.h"

/* A list's changes are grouped by what they do, so that most take one number. */
typedef enum {
    CHANGE_ADD,
    CHANGE_REMOVE,
    CHANGE_COUNTS,
    CHANGE_KIND_COUNT
} ChangeKind;

static const char *const CHANGE_NAMES[CHANGE_KIND_COUNT] = {"add", "remove", "counts"};

static ChangeKind kind_of(const Allowance *change) {
    if (change->rounds == ANY_ROUNDS) {
        return CHANGE_ADD;
    }
    return change->rounds == 0 ? CHANGE_REMOVE : CHANGE_COUNTS;
}

static void write_change(JsonWriter *json, const Allowance *change) {
    if (kind_of(change) != CHANGE_COUNTS) {
        json_put_count(json, NULL, change->arm);
        return;
    }
    json_begin_array(json, NULL);
    json_put_count(json, NULL, change->arm);
    json_put_count(json, NULL, change->rounds);
    json_end_array(json);
}

static void write_changes(JsonWriter *json, const AvailableList *list, ChangeKind kind) {
    size_t written = 0;
    for (size_t index = 0; index < list->change_count; index++) {
        if (kind_of(&list->changes[index]) == kind) {
            if (written++ == 0) {
                json_begin_array(json, CHANGE_NAMES[kind]);
            }
            write_change(json, &list->changes[index]);
        }
    }
    if (written > 0) {
        json_end_array(json);
    }
}

static void write_list(JsonWriter *json, const AvailableList *list) {
    json_begin_object(json, "available");
    if (list->base == AVAILABLE_FROM_EARLIER) {
        json_put_count(json, "from", list->earlier);
    } else {
        json_put_string(json, "from", list->base == AVAILABLE_FROM_ALL ? "all" : "none");
    }
    for (ChangeKind kind = 0; kind < CHANGE_KIND_COUNT; kind++) {
        write_changes(json, list, kind);
    }
    json_end_object(json);
}

void request_write(JsonWriter *json, const char *key, const LoggedRequest *request) {
    json_begin_object(json, key);
    json_put_count(json, "method", request->method);
    if (request->rounds != 1) {
        json_put_count(json, "rounds", request->rounds);
    }
    if (request->arms_per_task != 1) {
        json_put_count(json, "arms_per_task", request->arms_per_task);
    }
    if (request->is_offer) {
        json_put_flag(json, "offer", true);
    }
    if (request->declines > 0) {
        json_put_count(json, "declines", request->declines);
    }
    if (request->is_shortlist) {
        json_put_flag(json, "shortlist", true);
    }
    if (request->available.base != AVAILABLE_NOT_GIVEN) {
        write_list(json, &request->available);
    }
    json_end_object(json);
}

static bool read_whole(const json_t *value, json_int_t least, size_t most, uint32_t *whole) {
    const json_int_t number = json_integer_value(value);
    *whole = (uint32_t)number;
    return json_is_integer(value) && number >= least && number <= (json_int_t)most;
}

static bool read_change(const json_t *item, ChangeKind kind, Allowance *change) {
    if (kind != CHANGE_COUNTS) {
        change->rounds = kind == CHANGE_ADD ? ANY_ROUNDS : 0;
        return read_whole(item, 0, LIMIT_ARMS - 1, &change->arm);
    }
    return json_array_size(item) == 2 &&
           read_whole(json_array_get(item, 0), 0, LIMIT_ARMS - 1, &change->arm) &&
           read_whole(json_array_get(item, 1), 1, LIMIT_ROUNDS, &change->rounds);
}

static bool read_changes(const json_t *array, ChangeKind kind, Allowances *changes, Error *error) {
    if (!ARRAY_RESERVE(changes->items, changes->capacity, changes->count + json_array_size(array),
                       error)) {
        return false;
    }
    for (size_t index = 0; index < json_array_size(array); index++) {
        if (!read_change(json_array_get(array, index), kind, &changes->items[changes->count++])) {
            return FAIL(error, ERROR_INVALID, "%s[%zu] must be %s", CHANGE_NAMES[kind], index,
                        kind == CHANGE_COUNTS ? "[an arm's number, rounds]" : "an arm's number");
        }
    }
    return true;
}

static int by_arm(const void *one, const void *other) {
    const Allowance *const a = one;
    const Allowance *const b = other;
    return (a->arm > b->arm) - (a->arm < b->arm);
}

static bool read_base(const json_t *from, AvailableList *list, Error *error) {
    const Text name = text_of(json_string_value(from));
    if (text_equal(name, text_of("all")) || text_equal(name, text_of("none"))) {
        list->base = text_equal(name, text_of("all")) ? AVAILABLE_FROM_ALL : AVAILABLE_FROM_NONE;
        return true;
    }
    list->base = AVAILABLE_FROM_EARLIER;
    return read_whole(from, 1, LIMIT_ROUNDS, &list->earlier) ||
           FAIL(error, ERROR_INVALID, "'from' must be \"none\", \"all\" or a round");
}

static bool read_list(const json_t *object, AvailableList *list, Allowances *changes,
                      Error *error) {
    json_t *from = NULL;
    json_t *arrays[CHANGE_KIND_COUNT] = {0};
    Field fields[1 + CHANGE_KIND_COUNT] = {{"from", .required = true, .value = &from}};
    for (ChangeKind kind = 0; kind < CHANGE_KIND_COUNT; kind++) {
        fields[1 + kind] = (Field){CHANGE_NAMES[kind], .array = &arrays[kind]};
    }
    const size_t first = changes->count;
    bool ok = fields_read(object, fields, COUNT_OF(fields), error) && read_base(from, list, error);
    for (ChangeKind kind = 0; ok && kind < CHANGE_KIND_COUNT; kind++) {
        ok = read_changes(arrays[kind], kind, changes, error);
    }
    list->change_count = changes->count - first;
    if (ok && list->change_count > 1) {
        qsort(changes->items + first, list->change_count, sizeof *changes->items, by_arm);
    }
    return ok;
}

bool request_read(const json_t *object, LoggedRequest *request, Allowances *changes, Error *error) {
    *request = (LoggedRequest){0};
    uint64_t method = 0;
    uint64_t rounds = 1;
    uint64_t arms_per_task = 1;
    uint64_t declines = 0;
    json_t *available = NULL;
    const Field fields[] = {
        {"method", .required = true, .count = &method, .least = 1, .most = MOST_METHOD_VERSION},
        {"rounds", .count = &rounds, .least = 1, .most = LIMIT_ROUNDS},
        {"arms_per_task", .count = &arms_per_task, .least = 1, .most = LIMIT_ARMS_PER_TASK},
        {"offer", .flag = &request->is_offer},
        {"declines", .count = &declines, .most = UINT32_MAX},
        {"shortlist", .flag = &request->is_shortlist},
        {"available", .value = &available},
    };
    if (!fields_read(object, fields, COUNT_OF(fields), error)) {
        return false;
    }
    request->method = (uint32_t)method;
    request->rounds = (uint32_t)rounds;
    request->arms_per_task = (uint32_t)arms_per_task;
    request->declines = (uint32_t)declines;
    return available == NULL || read_list(available, &request->available, changes, error) ||
           FAIL_AT(error, "available");
}
