/* Reads and shows the daemons' JSON replies. A member that is missing or of another type reads as
 * empty, so no reply can crash the command. */
#ifndef BLINDPICK_CLIENT_HTTP_REPLY_H
#define BLINDPICK_CLIENT_HTTP_REPLY_H

#include "client/terminal/terminal.h"
#include "common/json/figures.h"

#include <jansson.h>
#include <stdint.h>

const char *reply_string(const json_t *object, const char *member);
uint64_t reply_count(const json_t *object, const char *member);
double reply_number(const json_t *object, const char *member); /* NaN when empty */

/* For --json: one line on standard output. Numbers stay as the daemon wrote them. */
bool reply_print_json(Text json, Error *error);

/* The same for a tree, which it releases. */
bool reply_print_tree(json_t *tree, Error *error);

/* Any value as a cell; null is a dash. */
void reply_add_cell(TextGrid *grid, const json_t *value);

/* An array of objects as a table. `members` ends with NULL, and gives the headings too. */
bool reply_print_rows(const json_t *rows, const char *const *members, const char *alignment,
                      Error *error);

#endif
