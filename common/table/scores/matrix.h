/* Numbers by arm, from a table, JSON or a .npy file. docs/files.md says what is accepted. Errors
 * name the line or row, but not the file. Release the result also after a failure. */
#ifndef BLINDPICK_SCORES_MATRIX_H
#define BLINDPICK_SCORES_MATRIX_H

#include "common/base/ids.h"
#include "common/table/cells/reading.h"
#include "common/table/cells/table_options.h"

typedef struct {
    IdTable arms; /* empty where the rows have no ids, as in a .npy file */
    size_t arm_count;
    size_t width;
    double *values; /* arm_count x width */
    Reading reading;
} LabelledMatrix;

/* A kernel: a row of features an arm, none missing. */
bool matrix_read(Text file, const TableOptions *options, LabelledMatrix *matrix, Error *error);

/* A leaderboard: one score an arm, NaN where it is missing. It is checked as scores are. */
bool matrix_read_column(Text file, const TableOptions *options, LabelledMatrix *matrix,
                        Error *error);

/* The same for numbers that are no scores, such as prices, from the column `name` if there is one.
 * They may have a currency's sign. Errors call the option score_column "column". Unless `wanted`
 * is NULL, a table's rows for other ids are left out. */
bool matrix_read_amounts(Text file, const TableOptions *options, const char *name,
                         const IdTable *wanted, LabelledMatrix *matrix, Error *error);

/* A kernel, or one number an arm, from JSON: an array with an item an arm, or an object of them by
 * id. After a failure, `arm_count` is the place of the item at fault. */
bool matrix_read_json(Text json, LabelledMatrix *matrix, Error *error);
bool matrix_read_json_column(Text json, LabelledMatrix *matrix, Error *error);

/* Whether a file is such a value, rather than a table, which may be JSON too. */
bool matrix_is_json_value(Text file, const TableOptions *options);

void matrix_free(LabelledMatrix *matrix);

#endif
