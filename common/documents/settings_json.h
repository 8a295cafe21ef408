/* An experiment's settings as JSON, by the table in common/schedule/settings.c. */
#ifndef BLINDPICK_DOCUMENTS_SETTINGS_JSON_H
#define BLINDPICK_DOCUMENTS_SETTINGS_JSON_H

#include "common/json/fields.h"
#include "common/json/json_write.h"
#include "common/schedule/settings.h"

/* Writes every setting as a member of the open object. */
void settings_write(JsonWriter *json, const Settings *settings);

/* Reads an object of what settings_write wrote, into zeroed settings. */
bool settings_read_published(const json_t *object, unsigned format, Settings *settings,
                             Error *error);

enum {
    MOST_OTHER_FIELDS = 16
};

/* Reads the settings that a request to create may give, over their defaults. Beside them it may
 * have only the `others`. In a form every value is a string. */
bool settings_read_requested(const json_t *object, bool is_form, const Field *others,
                             size_t other_count, Settings *settings, Error *error);

/* A range as a form or a command line gives it: "LOW,HIGH", with or without brackets. */
bool settings_read_range(const char *text, double range[static 2], Error *error);

/* An arm's row of the prior, of prior_width numbers. */
void prior_row_write(JsonWriter *json, const char *key, const double *row, size_t width);
bool prior_row_read(const json_t *object, double *row, size_t width, Error *error);

#endif
