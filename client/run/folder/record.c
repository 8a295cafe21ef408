#include "client/run/folder/record.h"

#include "client/http/reply.h"
#include "client/terminal/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

bool record_read(const char *folder, json_t **record, Error *error) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" RUN_RECORD_FILE, folder);
    *record = json_load_file(path, 0, NULL);
    return reply_count(*record, "format") <= RUN_RECORD_FORMAT ||
           FAIL(error, ERROR_UNSUPPORTED, "%s was made by a newer blindpick", folder);
}

static bool sync_path(const char *path) {
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    const bool ok = file >= 0 && fsync(file) == 0;
    return (file < 0 || close(file) == 0) && ok;
}

bool record_replace_file(const char *folder, const char *name, const json_t *content,
                         Error *error) {
    char path[PATH_MAX];
    char draft[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    snprintf(draft, sizeof draft, "%s/%s.new", folder, name);
    char *const text = json_dumps(content, JSON_INDENT(2));
    const bool ok = (text != NULL || FAIL(error, ERROR_NO_MEMORY, "out of memory")) &&
                    file_write(draft, text_of(text), error) &&
                    ((sync_path(draft) && rename(draft, path) == 0 && sync_path(folder)) ||
                     FAIL(error, ERROR_INTERNAL, "cannot write %s: %s", path, strerror(errno)));
    free(text);
    return ok;
}
