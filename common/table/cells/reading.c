#include "common/table/cells/reading.h"

#include "common/base/array.h"
#include "common/json/error_json.h"

#include <stdlib.h>

enum {
    MOST_WARNINGS = 12
};

bool reading_warn(Reading *reading, const Error *warning, Error *error) {
    if (reading->warning_count == MOST_WARNINGS) {
        return true;
    }
    if (!ARRAY_RESERVE(reading->warnings, reading->warning_capacity, reading->warning_count + 1,
                       error)) {
        return false;
    }
    reading->warnings[reading->warning_count++] = *warning;
    return true;
}

void reading_name_file(Reading *reading, const char *file) {
    for (size_t index = 0; index < reading->warning_count; index++) {
        error_qualify_options(&reading->warnings[index], file);
        error_locate(&reading->warnings[index], "'%s'", file);
    }
}

void reading_write(const Reading *reading, JsonWriter *json) {
    json_put_string(json, "format", reading->format);
    if (reading->columns.size > 0) {
        json_put_count(json, "rows", reading->rows);
        json_put_count(json, "rows_left_out", reading->rows_left_out);
        json_put_encoded(json, "columns", buffer_text(&reading->columns));
    }
    json_begin_array(json, "warnings");
    for (size_t index = 0; index < reading->warning_count; index++) {
        json_begin_object(json, NULL);
        json_put_error(json, &reading->warnings[index]);
        json_end_object(json);
    }
    json_end_array(json);
}

void reading_write_warnings(const Reading *reading, JsonWriter *json) {
    for (size_t index = 0; index < reading->warning_count; index++) {
        json_put_string(json, NULL, reading->warnings[index].detail);
    }
}

void reading_free(Reading *reading) {
    buffer_free(&reading->columns);
    free(reading->warnings);
    *reading = (Reading){0};
}
