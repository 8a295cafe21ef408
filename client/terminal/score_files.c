#include "client/terminal/score_files.h"

#include "client/terminal/files.h"
#include "common/table/cells/tools.h"

#include <errno.h>
#include <fnmatch.h>
#include <fts.h>
#include <libgen.h>
#include <limits.h>
#include <sys/stat.h>

static int compare_names(const FTSENT **one, const FTSENT **other) {
    return strcmp((*one)->fts_name, (*other)->fts_name);
}

static bool add_folder(ScorePaths *found, const char *folder, const char *pattern, Error *error) {
    char *const roots[] = {(char *)folder, NULL};
    FTS *const walk = fts_open(roots, FTS_LOGICAL, compare_names);
    bool ok = walk != NULL ||
              FAIL(error, ERROR_UNREADABLE, "cannot read %s: %s", folder, strerror(errno));
    const size_t known = found->paths.count;
    for (const FTSENT *entry; ok && (entry = fts_read(walk)) != NULL;) {
        uint32_t index = 0;
        if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR) {
            ok = FAIL(error, ERROR_UNREADABLE, "cannot read %s: %s", entry->fts_path,
                      strerror(entry->fts_errno));
        } else if (entry->fts_info == FTS_F &&
                   fnmatch(pattern, entry->fts_name, FNM_EXTMATCH | FNM_PERIOD) == 0) {
            ok = ids_intern(&found->paths, text_of(entry->fts_path), &index, error);
        }
    }
    if (walk != NULL) {
        fts_close(walk);
    }
    found->has_folder = true;
    return ok && (found->paths.count > known ||
                  FAIL(error, ERROR_INVALID, "%s has no file named like %s", folder, pattern));
}

bool score_paths_add(ScorePaths *found, const char *path, const char *tool, Error *error) {
    struct stat status;
    uint32_t index = 0;
    if (strcmp(path, "-") == 0 || stat(path, &status) != 0 || !S_ISDIR(status.st_mode)) {
        return ids_intern(&found->paths, text_of(path), &index, error);
    }
    if (tool == NULL) {
        error_set(error, ERROR_INVALID, "%s is a folder", path);
        return FAIL_ADVISING(error, "; say what wrote its files in the option {tool}");
    }
    const char *const pattern = tool_file_pattern(tool, error);
    return pattern != NULL && add_folder(found, path, pattern, error);
}

/* lm-eval names the model nowhere but in the folder, with __ for a slash. */
const char *score_paths_arm(ScorePaths *found, uint32_t index, const char *tool) {
    char path[PATH_MAX];
    if (tool == NULL || strcmp(tool, "lm-eval") != 0) {
        return NULL;
    }
    const Text given = ids_get(&found->paths, index);
    buffer_truncate(&found->arm, 0);
    buffer_add(&found->arm, given.data, given.size);
    if (found->arm.failed || strcmp(given.data, "-") == 0 ||
        realpath(dirname(found->arm.data), path) == NULL) {
        return NULL;
    }
    buffer_truncate(&found->arm, 0);
    for (const char *at = strrchr(path, '/') + 1; *at != '\0'; at++) {
        const bool is_slash = at[0] == '_' && at[1] == '_';
        buffer_add(&found->arm, is_slash ? "/" : at, 1);
        at += is_slash;
    }
    return found->arm.failed ? NULL : found->arm.data;
}

typedef struct {
    ScorePaths *found;
    const TableOptions *options;
    Buffer content;
} PathReader;

static bool open_path(void *context, size_t index, ScoreFile *file, Error *error) {
    PathReader *const reader = context;
    const TableOptions *const options = reader->options;
    const char *const path = ids_get(&reader->found->paths, (uint32_t)index).data;
    buffer_truncate(&reader->content, 0);
    const bool ok = file_read(path, &reader->content, error);
    *file =
        (ScoreFile){buffer_text(&reader->content),
                    options->arm.count > 0 ? options->arm.items[options->arm.count > 1 ? index : 0]
                    : options->id_column.count > 0
                        ? NULL
                        : score_paths_arm(reader->found, (uint32_t)index, options->tool),
                    file_label(path)};
    return ok;
}

bool score_paths_read(ScorePaths *found, const TableOptions *options, ScoreTable *table,
                      Error *error) {
    *table = (ScoreTable){0};
    if (options->arm.count > 1 && options->arm.count != found->paths.count) {
        return table_options_refuse("give the option {arm} once, or once for each file", error);
    }
    PathReader reader = {found, options, {0}};
    const bool ok = scores_read_each(found->paths.count, open_path, &reader, options, table, error);
    buffer_free(&reader.content);
    return ok;
}

void score_paths_free(ScorePaths *found) {
    ids_free(&found->paths);
    buffer_free(&found->arm);
}

bool score_file_read(const char *path, const TableOptions *options, ScoreTable *table,
                     Error *error) {
    ScorePaths found = {0};
    *table = (ScoreTable){0};
    const bool ok = score_paths_add(&found, path, options->tool, error) &&
                    score_paths_read(&found, options, table, error);
    score_paths_free(&found);
    return ok;
}
