/* The fields of a request, declared as data and read in one place. A field that is missing or null
 * leaves its target alone, so set defaults first. One that is not declared is refused by name. */
#ifndef BLINDPICK_JSON_FIELDS_H
#define BLINDPICK_JSON_FIELDS_H

#include "common/base/error.h"
#include "common/base/text.h"

#include <jansson.h>
#include <stdint.h>

/* An arm or task id. It borrows from the JSON value, or from `digits`: do not copy the struct. */
typedef struct {
    Text text;
    char digits[24];
} Id;

/* Exactly one target is set. Targets that are pointers borrow from the object. */
typedef struct {
    const char *name;
    bool required;
    bool *given; /* optional: set to true when the field is there */

    bool *flag;
    double *number;  /* finite, and within LIMIT_MAGNITUDE */
    uint64_t *count; /* a whole number from `least` to `most` */
    uint64_t least;
    uint64_t most; /* 0 for "below 2^53" */
    const char **string;
    Id *id;
    unsigned *choice; /* the place of the string in `choices`, which ends with NULL */
    const char *const *choices;
    json_t **array;
    json_t **value; /* of any type */
} Field;

bool fields_read(const json_t *object, const Field *fields, size_t field_count, Error *error);

/* The same for a query or a form, whose values are all strings: "7" is a count and "true" a flag. A
 * name that was given several times is an array of strings, which only a `value` target takes. */
bool fields_read_text(const json_t *object, const Field *fields, size_t field_count, Error *error);

/* For items of arrays. The error does not say where the value stands: add that. */
bool value_read_id(const json_t *value, Id *id, Error *error);
bool value_read_number(const json_t *value, double *number, Error *error);
bool value_read_row(const json_t *value, double *row, size_t width, Error *error);

#endif
