#include "common/json/error_json.h"

void json_put_error(JsonWriter *json, const Error *error) {
    json_put_string(json, "detail", error->detail);
    if (error->option_count == 0) {
        return;
    }
    json_begin_array(json, "options");
    for (size_t index = 0; index < error->option_count; index++) {
        json_begin_object(json, NULL);
        json_put_string(json, "name", error->options[index].name);
        json_put_count(json, "start", error->options[index].start);
        json_put_count(json, "length", error->options[index].length);
        json_end_object(json);
    }
    json_end_array(json);
}

static const char *string_in(const json_t *object, const char *member) {
    const char *const string = json_string_value(json_object_get(object, member));
    return string == NULL ? "" : string;
}

void json_get_error(const json_t *object, ErrorKind kind, Error *error) {
    error_set(error, kind, "%s", string_in(object, "detail"));
    const json_t *const options = json_object_get(object, "options");
    for (size_t index = 0; index < json_array_size(options); index++) {
        const json_t *const option = json_array_get(options, index);
        error_mark_option(error, string_in(option, "name"),
                          (size_t)json_integer_value(json_object_get(option, "start")),
                          (size_t)json_integer_value(json_object_get(option, "length")));
    }
}
