/* What a run remembers between sittings. */
#ifndef BLINDPICK_FOLDER_RECORD_H
#define BLINDPICK_FOLDER_RECORD_H

#include "common/base/error.h"

#include <jansson.h>

#define RUN_RECORD_FILE "inputs.json"

enum {
    RUN_RECORD_FORMAT = 2
};

/* The folder's record, to be released with json_decref; NULL if it is missing or damaged. */
bool record_read(const char *folder, json_t **record, Error *error);

/* Replaces a file of the folder, so that a crash leaves the old one or the new one. */
bool record_replace_file(const char *folder, const char *name, const json_t *content, Error *error);

#endif
