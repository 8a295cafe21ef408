/* Numbers as people write them: 0,5 and 1,234.5 and 85% and 84.1 ± 0.5 and PASS and NA. */
#ifndef BLINDPICK_CELLS_CELL_H
#define BLINDPICK_CELLS_CELL_H

#include "common/base/error.h"
#include "common/base/text.h"

/* A value such as 1,234, whose mark may be decimal or may group thousands. */
typedef struct {
    size_t line; /* 0 for none */
    char text[16];
} DoubtfulNumber;

/* What a file's numbers have shown so far of its decimal mark. Index 0 is the point, 1 the comma.
 */
typedef struct {
    char declared;       /* '.', ',' or 0 */
    char usual;          /* the mark that goes with the file's separator, or 0 */
    bool is_plain;       /* a number has no spread and no footnote */
    bool takes_currency; /* $0.25 is 0.25 */
    bool proven[2];
    DoubtfulNumber doubtful[2];
} NumberStyle;

/* Gives NaN for a missing value. A doubtful mark is read as decimal, and noted in `style`. */
bool cell_read_number(Text cell, size_t line, NumberStyle *style, double *number, Error *error);

/* After the last cell: fails unless the file bears out how its doubtful values were read. */
bool number_style_confirm(const NumberStyle *style, Error *error);

typedef enum {
    CELL_MISSING,
    CELL_NUMBER,
    CELL_TEXT
} CellKind;

CellKind cell_kind(Text cell);

bool cell_has_digit(Text cell);
bool cell_is_digits(Text cell);

/* Whether two cells would be one number with a comma between them. */
bool cells_may_be_one(Text whole, Text fraction);

/* Whether they are the same but for letter case and the spaces around them, or equal numbers, or
 * the same choices in any order, as in ["red", "blue"] and red|blue. */
bool cells_agree(Text one, Text other);

/* A hash that is equal for cells that agree. A set of one choice is that choice. */
bool cell_key(Text cell, uint64_t *key, Error *error);

#endif
