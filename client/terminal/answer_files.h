/* Files of answers and of gold, by their paths. An error names the file. */
#ifndef BLINDPICK_TERMINAL_ANSWER_FILES_H
#define BLINDPICK_TERMINAL_ANSWER_FILES_H

#include "common/table/answers/answer_file.h"

/* Of an arm's answers to one task, the first stands. `gold_path` may be NULL. */
bool answer_files_read(AnswerFile *file, const char *const *paths, size_t count,
                       const TableOptions *options, const char *gold_path, Error *error);

/* The same files as scores of 1 and 0. Release `table` also after a failure. */
bool answer_files_grade(const char *const *paths, size_t count, const TableOptions *options,
                        const char *gold_path, ScoreTable *table, Error *error);

bool gold_file_read(AnswerFile *file, const char *path, const TableOptions *options, Error *error);

#endif
