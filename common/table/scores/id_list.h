/* Lists of arm or task ids. */
#ifndef BLINDPICK_SCORES_ID_LIST_H
#define BLINDPICK_SCORES_ID_LIST_H

#include "common/base/ids.h"

/* One id a line, without the spaces at its ends; empty lines are skipped. An id that is repeated,
 * or more than `most` of them, is refused. `ids` starts from {0}; release it also after a failure.
 */
bool id_list_read(Text file, size_t most, IdTable *ids, Error *error);

/* The same for a JSON array of ids. */
bool id_list_read_json(Text array, size_t most, IdTable *ids, Error *error);

/* The same for a form's field: a JSON array, one id a line, or one line with commas. */
bool id_list_read_field(Text field, size_t most, IdTable *ids, Error *error);

/* Adds an id that must be valid and new. */
bool id_list_add(IdTable *ids, Text id, Error *error);

/* Fills an empty table with "0", "1", ... */
bool id_list_count(IdTable *ids, size_t count, Error *error);

/* The first two ids that differ only as a slip would make them: in letter case, width, the encoding
 * of accents, spaces at the ends, a final point, or as 7 and 7.0. NO_INDEX where there are none. */
bool id_list_find_lookalikes(const IdTable *ids, uint32_t pair[2], Error *error);

/* Some ids for a message, as in: 'ann', 'bo' and 7 more. Start from {0}. */
typedef struct {
    size_t count;
    size_t shown;
    char text[400];
} IdSample;

void id_sample_add(IdSample *sample, Text id);

/* Ends the list and returns it. Call it once. */
const char *id_sample_finish(IdSample *sample);

#endif
