#include "common/table/answers/spelling.h"

#include "common/table/cells/cell.h"
#include "common/table/cells/csv_write.h"
#include "common/table/cells/encoding.h"

#include <unistr.h>

static bool add(Text text, bool is_json, AnswerSet *set, uint32_t *label, Error *error) {
    Spelling answer = {.text = encoding_trim(text), .is_json = is_json};
    if (answer.text.size == 0) {
        return FAIL(error, ERROR_INVALID, "an answer cannot be blank");
    }
    return cell_key(answer.text, &answer.key, error) && answer_set_add(set, answer, label, error);
}

bool spelling_read_text(Text text, AnswerSet *set, uint32_t *label, Error *error) {
    if (u8_check((const uint8_t *)text.data, text.size) != NULL ||
        memchr(text.data, '\0', text.size) != NULL) {
        return FAIL(error, ERROR_INVALID, "an answer must be text in UTF-8");
    }
    return add(text, false, set, label, error);
}

static Text string_of(const json_t *value) {
    return (Text){json_string_value(value), json_string_length(value)};
}

static bool write_scalar(JsonWriter *json, const json_t *value) {
    if (json_is_string(value)) {
        json_put_text(json, NULL, string_of(value));
    } else if (json_is_boolean(value)) {
        json_put_flag(json, NULL, json_is_true(value));
    } else if (json_is_integer(value)) {
        char digits[24];
        snprintf(digits, sizeof digits, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
        json_put_encoded(json, NULL, text_of(digits));
    } else if (json_is_real(value)) {
        json_put_shortest(json, NULL, json_real_value(value));
    } else {
        return false;
    }
    return true;
}

static bool write_value(JsonWriter *json, const json_t *value) {
    if (!json_is_array(value)) {
        return write_scalar(json, value);
    }
    bool ok = true;
    json_begin_array(json, NULL);
    for (size_t index = 0; ok && index < json_array_size(value); index++) {
        ok = write_scalar(json, json_array_get(value, index));
    }
    json_end_array(json);
    return ok;
}

bool spelling_read_json(const json_t *value, AnswerSet *set, uint32_t *label, Error *error) {
    if (json_is_string(value)) {
        return add(string_of(value), false, set, label, error);
    }
    Buffer text = {0};
    JsonWriter json = json_writer(&text);
    const bool ok =
        (write_value(&json, value) ||
         FAIL(error, ERROR_INVALID,
              "an answer is text, a number, or an array of those for a set of choices")) &&
        buffer_ok(&text, error) && add(buffer_text(&text), true, set, label, error);
    buffer_free(&text);
    return ok;
}

bool spelling_read_cell(Text cell, bool is_delimited, bool is_ours, AnswerSet *set, uint32_t *label,
                        Error *error) {
    *label = NO_INDEX;
    if (encoding_trim(cell).size == 0 || (!is_ours && text_equal(cell, text_of("NA")))) {
        return true;
    }
    if (!is_delimited || memchr(cell.data, '\'', cell.size) == NULL) {
        return spelling_read_text(cell, set, label, error);
    }
    Buffer plain = {0};
    csv_unguard(&plain, cell, is_ours);
    const bool ok =
        buffer_ok(&plain, error) && spelling_read_text(buffer_text(&plain), set, label, error);
    buffer_free(&plain);
    return ok;
}

void spelling_write(JsonWriter *json, const char *key, Spelling answer) {
    if (answer.is_json) {
        json_put_encoded(json, key, answer.text);
    } else {
        json_put_text(json, key, answer.text);
    }
}
