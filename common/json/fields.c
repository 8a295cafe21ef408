#include "common/json/fields.h"

#include "common/base/ids.h"
#include "common/base/limits.h"
#include "common/json/number.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <strings.h>

static Text string_text(const json_t *value) {
    return (Text){json_string_value(value), json_string_length(value)};
}

static bool refuse(const json_t *value, const char *expected, Error *error) {
    if (json_is_string(value)) {
        return FAIL(error, ERROR_INVALID, "expected %s, not \"%.*s\"", expected,
                    TEXT_ARGS(string_text(value)));
    }
    if (json_is_number(value)) {
        return FAIL(error, ERROR_INVALID, "expected %s, not the number %.16g", expected,
                    json_number_value(value));
    }
    const char *const found = json_is_object(value)  ? "an object"
                              : json_is_array(value) ? "an array"
                              : json_is_true(value)  ? "true"
                              : json_is_false(value) ? "false"
                                                     : "null";
    return FAIL(error, ERROR_INVALID, "expected %s, not %s", expected, found);
}

bool value_read_id(const json_t *value, Id *id, Error *error) {
    if (json_is_integer(value)) {
        snprintf(id->digits, sizeof id->digits, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
        id->text = text_of(id->digits);
        return true;
    }
    if (!json_is_string(value)) {
        const bool is_long = fabs(json_real_value(value)) >= 0x1p63;
        return refuse(value,
                      is_long ? "an id (a long id must be a string)"
                              : "an id (a string or an integer)",
                      error);
    }
    id->text = string_text(value);
    return id_check(id->text, error);
}

bool value_read_number(const json_t *value, double *number, Error *error) {
    if (!json_is_number(value)) {
        return refuse(value, "a number", error);
    }
    *number = json_number_value(value);
    return number_check(*number, error);
}

bool value_read_row(const json_t *value, double *row, size_t width, Error *error) {
    if (!json_is_array(value)) {
        return refuse(value, "an array of numbers", error);
    }
    if (json_array_size(value) != width) {
        return FAIL(error, ERROR_INVALID, "expected %zu numbers, not %zu", width,
                    json_array_size(value));
    }
    for (size_t column = 0; column < width; column++) {
        if (!value_read_number(json_array_get(value, column), &row[column], error)) {
            return FAIL_AT(error, "column %zu", column + 1);
        }
    }
    return true;
}

static bool as_number(const json_t *value, bool from_text, double *number) {
    if (from_text) {
        return number_parse(string_text(value), number);
    }
    *number = json_number_value(value);
    return json_is_number(value);
}

/* 3.0 counts as 3, since data frames turn whole numbers into floats. */
static bool read_count(const json_t *value, const Field *field, bool from_text, Error *error) {
    const uint64_t most = field->most == 0 ? LIMIT_SAFE_INTEGER - 1 : field->most;
    double number = 0;
    if (as_number(value, from_text, &number) && number >= (double)field->least &&
        number <= (double)most && number < 0x1p64 && number == floor(number)) {
        *field->count = (uint64_t)number;
        return true;
    }
    char expected[80];
    snprintf(expected, sizeof expected, "a whole number from %" PRIu64 " to %" PRIu64, field->least,
             most);
    return refuse(value, expected, error);
}

static bool read_flag(const json_t *value, bool *flag, bool from_text, Error *error) {
    if (!from_text) {
        *flag = json_is_true(value);
        return json_is_boolean(value) || refuse(value, "true or false", error);
    }
    /* A bare "?dry_run" has the empty value. */
    const char *const word = json_string_value(value);
    *flag = strcasecmp(word, "true") == 0 || strcmp(word, "1") == 0 || word[0] == '\0';
    return *flag || strcasecmp(word, "false") == 0 || strcmp(word, "0") == 0 ||
           refuse(value, "true or false", error);
}

static void list_name(char *list, size_t capacity, const char *name) {
    const size_t used = strlen(list);
    snprintf(list + used, capacity - used, "%s%s", used == 0 ? "one of " : ", ", name);
}

static bool read_choice(const json_t *value, const Field *field, Error *error) {
    for (unsigned place = 0; json_is_string(value) && field->choices[place] != NULL; place++) {
        if (strcmp(json_string_value(value), field->choices[place]) == 0) {
            *field->choice = place;
            return true;
        }
    }
    char expected[ERROR_DETAIL_BYTES / 2] = "";
    for (size_t place = 0; field->choices[place] != NULL; place++) {
        list_name(expected, sizeof expected, field->choices[place]);
    }
    return refuse(value, expected, error);
}

static bool read_field(json_t *value, const Field *field, bool from_text, Error *error) {
    if (field->value != NULL) {
        *field->value = value;
        return true;
    }
    if (from_text && !json_is_string(value)) {
        return FAIL(error, ERROR_INVALID, "it was given more than once");
    }
    if (json_is_string(value) && strlen(json_string_value(value)) != json_string_length(value)) {
        return FAIL(error, ERROR_INVALID, "text cannot hold a NUL");
    }
    if (field->count != NULL) {
        return read_count(value, field, from_text, error);
    }
    if (field->number != NULL) {
        return as_number(value, from_text, field->number) ? number_check(*field->number, error)
                                                          : refuse(value, "a number", error);
    }
    if (field->id != NULL) {
        return value_read_id(value, field->id, error);
    }
    if (field->flag != NULL) {
        return read_flag(value, field->flag, from_text, error);
    }
    if (field->choice != NULL) {
        return read_choice(value, field, error);
    }
    if (field->string != NULL) {
        *field->string = json_string_value(value);
        return json_is_string(value) || refuse(value, "a string", error);
    }
    *field->array = value;
    return json_is_array(value) || refuse(value, "an array", error);
}

static bool refuse_unknown(const char *name, const Field *fields, size_t field_count,
                           Error *error) {
    char known[ERROR_DETAIL_BYTES] = "";
    for (size_t index = 0; index < field_count; index++) {
        list_name(known, sizeof known, fields[index].name);
    }
    return FAIL(error, ERROR_UNKNOWN_FIELD, "unknown field '%.100s'; expected %s", name,
                field_count == 0 ? "none" : known);
}

static bool refuse_missing(const json_t *object, const Field *fields, Error *error) {
    for (const Field *field = fields;; field++) {
        const json_t *const value = json_object_get(object, field->name);
        if (field->required && (value == NULL || json_is_null(value))) {
            return FAIL(error, ERROR_INVALID, "'%s' is required%s", field->name,
                        value == NULL ? "" : ", and cannot be null");
        }
    }
}

static bool read_fields(const json_t *object, const Field *fields, size_t field_count,
                        bool from_text, Error *error) {
    if (object != NULL && !json_is_object(object)) {
        return refuse(object, "an object", error);
    }
    size_t missing = 0;
    for (size_t index = 0; index < field_count; index++) {
        missing += fields[index].required;
    }
    json_t *const members = (json_t *)object; /* jansson has no const iterator */
    for (void *member = json_object_iter(members); member != NULL;
         member = json_object_iter_next(members, member)) {
        const Text name = {json_object_iter_key(member), json_object_iter_key_len(member)};
        size_t index = 0;
        while (index < field_count && !text_equal(text_of(fields[index].name), name)) {
            index++;
        }
        if (index == field_count) {
            return refuse_unknown(name.data, fields, field_count, error);
        }
        json_t *const value = json_object_iter_value(member);
        if (json_is_null(value)) {
            continue;
        }
        if (!read_field(value, &fields[index], from_text, error)) {
            return FAIL_AT(error, "'%s'", name.data);
        }
        missing -= fields[index].required;
        if (fields[index].given != NULL) {
            *fields[index].given = true;
        }
    }
    return missing == 0 || refuse_missing(object, fields, error);
}

bool fields_read(const json_t *object, const Field *fields, size_t field_count, Error *error) {
    return read_fields(object, fields, field_count, false, error);
}

bool fields_read_text(const json_t *object, const Field *fields, size_t field_count, Error *error) {
    return read_fields(object, fields, field_count, true, error);
}
