/* Scores in a file, or in a folder of the files that one tool wrote. */
#ifndef BLINDPICK_TERMINAL_SCORE_FILES_H
#define BLINDPICK_TERMINAL_SCORE_FILES_H

#include "common/table/scores/scores.h"

/* Start from {0}. */
typedef struct {
    IdTable paths;
    bool has_folder;
    Buffer arm; /* private */
} ScorePaths;

/* Adds the path, or for a folder the files of `tool` at any depth in it, in the order of their
 * names. `tool` may be NULL, and a folder is then refused. */
bool score_paths_add(ScorePaths *found, const char *path, const char *tool, Error *error);

/* The arm that a file's place says it is about, or NULL. Valid until the next call. */
const char *score_paths_arm(ScorePaths *found, uint32_t index, const char *tool);

/* Reads them all as one table. Release `table` also after a failure. */
bool score_paths_read(ScorePaths *found, const TableOptions *options, ScoreTable *table,
                      Error *error);

void score_paths_free(ScorePaths *found);

/* The same for one path. */
bool score_file_read(const char *path, const TableOptions *options, ScoreTable *table,
                     Error *error);

#endif
