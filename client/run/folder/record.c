#include "client/run/folder/record.h"

#include "client/http/reply.h"

#include <limits.h>

bool record_read(const char *folder, json_t **record, Error *error) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" RUN_RECORD_FILE, folder);
    *record = json_load_file(path, 0, NULL);
    return reply_count(*record, "format") <= RUN_RECORD_FORMAT ||
           FAIL(error, ERROR_UNSUPPORTED, "%s was made by a newer blindpick", folder);
}
