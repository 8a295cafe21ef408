#include "common/table/scores/id_list.h"

#include "common/base/limits.h"
#include "common/json/fields.h"
#include "common/json/json_read.h"
#include "common/json/number.h"
#include "common/table/cells/cell.h"
#include "common/table/cells/encoding.h"

#include <stdio.h>
#include <unicase.h>
#include <uninorm.h>

typedef struct {
    IdTable *ids;
    size_t most;
} BoundedList;

bool id_list_add(IdTable *ids, Text id, Error *error) {
    const size_t known = ids->count;
    uint32_t index = 0;
    return id_check(id, error) && ids_intern(ids, id, &index, error) &&
           (index == known || FAIL(error, ERROR_INVALID, "'%.*s' appears twice", TEXT_ARGS(id)));
}

static bool add_bounded(const BoundedList *list, Text id, Error *error) {
    return list->ids->count < list->most
               ? id_list_add(list->ids, id, error)
               : FAIL(error, ERROR_OVER_LIMIT, "there may be at most %zu ids", list->most);
}

static bool read_split(Text text, bool at_commas, const BoundedList *list, Error *error) {
    if (!encoding_check(text, error)) {
        return false;
    }
    for (size_t place = 1; text.size > 0; place++) {
        const Text id = encoding_trim(encoding_take(&text, at_commas ? ',' : '\n'));
        if ((id.size > 0 || at_commas) && !add_bounded(list, id, error)) {
            return FAIL_AT(error, "%s %zu", at_commas ? "item" : "line", place);
        }
    }
    return true;
}

bool id_list_read(Text file, size_t most, IdTable *ids, Error *error) {
    return read_split(file, false, &(BoundedList){ids, most}, error);
}

static bool visit_item(void *context, size_t index, json_t *item, Error *error) {
    Id id = {0};
    return (value_read_id(item, &id, error) && add_bounded(context, id.text, error)) ||
           FAIL_AT(error, "item %zu", index + 1);
}

bool id_list_read_json(Text array, size_t most, IdTable *ids, Error *error) {
    return json_read_items(array, visit_item, &(BoundedList){ids, most}, error);
}

bool id_list_read_field(Text field, size_t most, IdTable *ids, Error *error) {
    if (json_text_is_array(field)) {
        return id_list_read_json(field, most, ids, error);
    }
    const Text text = encoding_trim(field);
    const bool is_one_line = text.size > 0 && memchr(text.data, '\n', text.size) == NULL &&
                             memchr(text.data, '\r', text.size) == NULL;
    return read_split(is_one_line ? text : field, is_one_line, &(BoundedList){ids, most}, error);
}

bool id_list_count(IdTable *ids, size_t count, Error *error) {
    Buffer digits = {0};
    bool ok = true;
    for (uint32_t number = 0, index = 0; ok && number < count; number++) {
        buffer_truncate(&digits, 0);
        number_write_count(&digits, number);
        ok = buffer_ok(&digits, error) && ids_intern(ids, buffer_text(&digits), &index, error);
    }
    buffer_free(&digits);
    return ok;
}

enum {
    FOLDED_ID_BYTES = 2 * LIMIT_ID_BYTES
};

/* A data frame writes 7 as 7.0 once its column has a gap. */
static Text without_zero_decimals(Text id) {
    size_t size = id.size;
    while (size > 0 && id.data[size - 1] == '0') {
        size--;
    }
    const bool is_whole =
        size > 1 && id.data[size - 1] == '.' && cell_is_digits((Text){id.data, size - 1});
    return (Text){id.data, is_whole ? size - 1 : id.size};
}

static Text fold_id(Text id, char *space) {
    Text trimmed = without_zero_decimals(encoding_trim(id));
    trimmed.size -= trimmed.size > 1 && trimmed.data[trimmed.size - 1] == '.';
    size_t size = FOLDED_ID_BYTES;
    uint8_t *const folded = u8_casefold((const uint8_t *)trimmed.data, trimmed.size, NULL,
                                        UNINORM_NFKC, (uint8_t *)space, &size);
    if (folded != (uint8_t *)space) {
        free(folded);
        return id;
    }
    return (Text){space, size};
}

bool id_list_find_lookalikes(const IdTable *ids, uint32_t pair[2], Error *error) {
    IdTable folded = {0};
    bool ok = true;
    pair[0] = pair[1] = NO_INDEX;
    for (uint32_t index = 0; ok && pair[0] == NO_INDEX && index < ids->count; index++) {
        char space[FOLDED_ID_BYTES];
        uint32_t first = index;
        ok = ids_intern(&folded, fold_id(ids_get(ids, index), space), &first, error);
        if (ok && first != index) {
            pair[0] = first;
            pair[1] = index;
        }
    }
    ids_free(&folded);
    return ok;
}

enum {
    SAMPLE_IDS = 8,
    SAMPLE_ID_BYTES = 100,
    SAMPLE_ENDING_BYTES = 40
};

void id_sample_add(IdSample *sample, Text id) {
    if (sample->count++ >= SAMPLE_IDS) {
        return;
    }
    const size_t used = strlen(sample->text);
    const size_t size = id.size < SAMPLE_ID_BYTES ? id.size : SAMPLE_ID_BYTES;
    if (used + size + SAMPLE_ENDING_BYTES < sizeof sample->text) {
        snprintf(sample->text + used, sizeof sample->text - used, "%s'%.*s%s'",
                 used > 0 ? ", " : "", (int)size, id.data, size < id.size ? "..." : "");
        sample->shown++;
    }
}

const char *id_sample_finish(IdSample *sample) {
    const size_t used = strlen(sample->text);
    if (sample->count > sample->shown) {
        snprintf(sample->text + used, sizeof sample->text - used, " and %zu more",
                 sample->count - sample->shown);
    }
    return sample->text;
}
