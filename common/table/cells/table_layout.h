/* Finds the separator and the header of delimited text, from its first rows. */
#ifndef BLINDPICK_CELLS_TABLE_LAYOUT_H
#define BLINDPICK_CELLS_TABLE_LAYOUT_H

#include "common/base/ids.h"

typedef struct {
    char separator;
    size_t header_line;
    bool lacks_first_name;     /* as R writes a header: the column of row names has none */
    size_t second_header_line; /* of a row under the header that looks like more names; or 0 */
    size_t usual_cells;        /* a row with more may have a number cut in two at its comma */
} TableLayout;

/* `separator` is 0 unless the user gave one. `known_names` are the columns that the caller will
 * look for, folded. They show a row to be the header whatever the rows under it hold. */
bool table_layout_find(Text text, char separator, const IdTable *known_names, TableLayout *layout,
                       Error *error);

#endif
