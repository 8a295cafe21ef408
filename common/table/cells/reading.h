/* How a file was read, for its sender to check: which columns were used, and what looks wrong. */
#ifndef BLINDPICK_CELLS_READING_H
#define BLINDPICK_CELLS_READING_H

#include "common/json/json_write.h"

/* Start from {0}. It is small while it has no warning, and may be moved. */
typedef struct {
    const char *format; /* csv, markdown, json or npy */
    size_t rows;        /* of a table, without those that `where` left out */
    size_t rows_left_out;
    Buffer columns;  /* of a table: the JSON object that says how each was used */
    Error *warnings; /* each as its refusal would read, options included */
    size_t warning_count;
    size_t warning_capacity;
} Reading;

/* Keeps a copy of `warning`. Past a dozen, further ones are dropped. */
bool reading_warn(Reading *reading, const Error *warning, Error *error);

/* Says which file the warnings are about, as error_qualify_options and error_locate do. */
void reading_name_file(Reading *reading, const char *file);

/* Writes the members format, rows, rows_left_out, columns and warnings. */
void reading_write(const Reading *reading, JsonWriter *json);

/* Writes the detail of each warning, as items of an array. */
void reading_write_warnings(const Reading *reading, JsonWriter *json);

void reading_free(Reading *reading);

#endif
