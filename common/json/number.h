/* Numbers written as text. */
#ifndef BLINDPICK_JSON_NUMBER_H
#define BLINDPICK_JSON_NUMBER_H

#include "common/base/buffer.h"

#include <stdint.h>

/* Reads the whole text as [sign] digits [. digits] [e [sign] digits], correctly rounded. Unlike
 * strtod it takes no spaces, hex, "nan" or "inf". Overflow gives an infinity. */
bool number_parse(Text text, double *number);

/* Whether the text has that form, however long it is. */
bool number_is_spelt(Text text);

/* Refuses what is not finite or is beyond LIMIT_MAGNITUDE. */
bool number_check(double number, Error *error);

void number_write_count(Buffer *out, uint64_t count);

/* These take finite values. */
void number_write_exact(Buffer *out, double value);    /* reads back as the same double */
void number_write_shortest(Buffer *out, double value); /* the same, slower, without noise digits */
void number_write_rounded(Buffer *out, double value);  /* a computed value, to 12 digits */

enum {
    NUMBER_FIXED_BYTES = 48
};

/* What "%.*f" gives, somewhere in `room`. Neither number may be negative. */
const char *number_spell_fixed(char room[static NUMBER_FIXED_BYTES], double magnitude,
                               int decimals);

#endif
