/* Files of answers, one a row, and files of gold. Errors name the line, but not the file. */
#ifndef BLINDPICK_ANSWERS_ANSWER_FILE_H
#define BLINDPICK_ANSWERS_ANSWER_FILE_H

#include "common/base/answers/answer_set.h"
#include "common/base/answers/gold.h"
#include "common/table/scores/scores.h"

typedef struct {
    uint32_t arm;
    uint32_t task;
    uint32_t label;
    uint32_t group; /* or NO_INDEX */
} GivenAnswer;

/* Several files may be read into one. Start from {0}, and release it also after a failure. */
typedef struct {
    const char *group_column; /* set before reading, as columns_find_group takes it */
    IdTable groups;
    IdTable arms;
    IdTable tasks; /* those with an answer */
    AnswerSet labels;
    GivenAnswer *answers;
    size_t count;
    Gold gold;
    size_t repeats;  /* rows of gold that say what an earlier one did */
    size_t skipped;  /* rows with a blank, and those that `where` leaves out */
    size_t capacity; /* private */
} AnswerFile;

/* Rows of an arm, a task and an answer. A column of right answers, where there is one, is gold.
 * `arm` is that of every row, or NULL. */
bool answer_file_add(AnswerFile *file, Text content, const TableOptions *options, const char *arm,
                     Error *error);

/* Rows of a task and its right answer, in the column `gold_column` or else `answer_column`. */
bool answer_file_add_gold(AnswerFile *file, Text content, const TableOptions *options,
                          Error *error);

/* One row of gold. It refuses another answer for a task that has one. */
bool answer_file_set_gold(AnswerFile *file, Text task, uint32_t label, Error *error);

/* The answers that have gold, as scores of 1 and 0. Release `table` also after a failure. */
bool answer_file_grade(const AnswerFile *file, ScoreTable *table, Error *error);

void answer_file_free(AnswerFile *file);

#endif
