/* An answer on its way in and out: text, a number or a set of choices, in JSON or in a cell. */
#ifndef BLINDPICK_ANSWERS_SPELLING_H
#define BLINDPICK_ANSWERS_SPELLING_H

#include "common/base/answers/answer_set.h"
#include "common/json/json_write.h"

/* Each adds an answer to the set, and gives its label. No error quotes the answer. */
bool spelling_read_json(const json_t *value, AnswerSet *set, uint32_t *label, Error *error);
bool spelling_read_text(Text text, AnswerSet *set, uint32_t *label, Error *error);

/* The same for a table's cell, where a blank or NA gives NO_INDEX. In a file that `is_ours`, NA is
 * an answer. A cell that `is_delimited` may have the guards of csv_write_text. */
bool spelling_read_cell(Text cell, bool is_delimited, bool is_ours, AnswerSet *set, uint32_t *label,
                        Error *error);

/* As it was first given. */
void spelling_write(JsonWriter *json, const char *key, Spelling answer);

#endif
