#include "common/json/number.h"

#include "common/base/limits.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    LONGEST_NUMBER = 400,
    LARGEST_EXACT_POWER = 22,
    ROUND_TRIP_DIGITS = 17
};

static const double POWERS_OF_TEN[LARGEST_EXACT_POWER + 1] = {
    1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
    1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

static const uint64_t TOO_MANY_DIGITS = 1000000000000000000;

static bool take_either(Text text, size_t *at, char one, char other) {
    const bool found = *at < text.size && (text.data[*at] == one || text.data[*at] == other);
    *at += found;
    return found;
}

/* Counts the digits, and appends them to `value`, which stops growing at TOO_MANY_DIGITS. */
static size_t take_digits(Text text, size_t *at, uint64_t *value) {
    const size_t start = *at;
    for (; *at < text.size && text.data[*at] >= '0' && text.data[*at] <= '9'; ++*at) {
        *value = *value < TOO_MANY_DIGITS ? *value * 10 + (uint64_t)(text.data[*at] - '0') : *value;
    }
    return *at - start;
}

static bool take_exponent(Text text, size_t *at) {
    uint64_t digits = 0;
    if (!take_either(text, at, 'e', 'E')) {
        return true;
    }
    take_either(text, at, '+', '-');
    return take_digits(text, at, &digits) > 0;
}

bool number_is_spelt(Text text) {
    size_t at = 0;
    uint64_t digits = 0;
    take_either(text, &at, '+', '-');
    const size_t whole = take_digits(text, &at, &digits);
    const size_t decimals = take_either(text, &at, '.', '.') ? take_digits(text, &at, &digits) : 0;
    return whole + decimals > 0 && take_exponent(text, &at) && at == text.size;
}

/* digits / power, rounded as strtod would, in a fifth of its time. Up to 2^53 both are exact, and
 * one division does it. Beyond, the remainder corrects the quotient; it gives false where that
 * falls too near the middle between two doubles to tell. */
static bool divide_exactly(uint64_t digits, double power, double *quotient) {
    const double high = (double)digits;
    *quotient = high / power;
    if (digits <= LIMIT_SAFE_INTEGER) {
        return true;
    }
    const double low = (double)((int64_t)digits - (int64_t)high);
    const double correction = (fma(-*quotient, power, high) + low) / power;
    const double at_least = *quotient + correction * (1 - 0x1p-40);
    *quotient += correction * (1 + 0x1p-40);
    return *quotient == at_least;
}

bool number_parse(Text text, double *number) {
    size_t at = 0;
    uint64_t digits = 0;
    take_either(text, &at, '+', '-');
    const size_t whole = take_digits(text, &at, &digits);
    const size_t decimals = take_either(text, &at, '.', '.') ? take_digits(text, &at, &digits) : 0;
    if (whole + decimals == 0 || text.size > LONGEST_NUMBER) {
        return false;
    }
    double magnitude = 0;
    if (at == text.size && digits < TOO_MANY_DIGITS && decimals <= LARGEST_EXACT_POWER &&
        divide_exactly(digits, POWERS_OF_TEN[decimals], &magnitude)) {
        *number = text.data[0] == '-' ? -magnitude : magnitude;
        return true;
    }
    if (!take_exponent(text, &at) || at < text.size) {
        return false;
    }
    char terminated[LONGEST_NUMBER + 1];
    memcpy(terminated, text.data, text.size);
    terminated[text.size] = '\0';
    *number = strtod(terminated, NULL);
    return true;
}

bool number_check(double number, Error *error) {
    return fabs(number) <= LIMIT_MAGNITUDE ||
           FAIL(error, ERROR_INVALID, "a number must be finite and within %g of zero, not %g",
                LIMIT_MAGNITUDE, number);
}

/* Not printf: this runs for every round, and libquadmath, which OpenBLAS loads, puts every printf
 * in the process on its slow path. */
void number_write_count(Buffer *out, uint64_t count) {
    char digits[20];
    size_t start = sizeof digits;
    do {
        digits[--start] = (char)('0' + count % 10);
        count /= 10;
    } while (count > 0);
    buffer_add(out, digits + start, sizeof digits - start);
}

/* The magnitude times the power, to the nearest whole number, and to the even one of two. fma gives
 * the product's rounding error exactly. */
static uint64_t scale_exactly(double magnitude, double power) {
    const double product = magnitude * power;
    const double lost = fma(magnitude, power, -product);
    const double nearest = rint(product);
    const bool is_false_tie = fabs(product - nearest) == 0.5 && lost != 0;
    return (uint64_t)(is_false_tie ? (int64_t)product + (lost > 0)
                                   : (int64_t)nearest + llrint(lost));
}

/* Writes digits / 10^decimals so that it ends at `end`, and gives its start. */
static char *spell_before(char *end, uint64_t digits, size_t decimals) {
    for (size_t place = 0; digits > 0 || place <= decimals; place++, digits /= 10) {
        if (place == decimals && place > 0) {
            *--end = '.';
        }
        *--end = (char)('0' + digits % 10);
    }
    return end;
}

const char *number_spell_fixed(char room[static NUMBER_FIXED_BYTES], double magnitude,
                               int decimals) {
    if (decimals > LARGEST_EXACT_POWER ||
        magnitude * POWERS_OF_TEN[decimals] >= (double)TOO_MANY_DIGITS) {
        snprintf(room, NUMBER_FIXED_BYTES, "%.*f", decimals, magnitude);
        return room;
    }
    char *const end = room + NUMBER_FIXED_BYTES - 1;
    *end = '\0';
    return spell_before(end, scale_exactly(magnitude, POWERS_OF_TEN[decimals]), (size_t)decimals);
}

/* What "%.*g" gives, several times as fast where that has no exponent. -0 becomes 0, which is how
 * JSON parsers read "-0" anyway. */
static void write_digits(Buffer *out, double value, int precision) {
    const double magnitude = fabs(value);
    if (value != 0 && !(magnitude >= 1e-4 && magnitude < POWERS_OF_TEN[precision - 1])) {
        buffer_printf(out, "%.*g", precision, value);
        return;
    }
    size_t decimals = value == 0 ? 0 : (size_t)precision + 3;
    while (decimals > 0 &&
           fma(magnitude, POWERS_OF_TEN[decimals], -POWERS_OF_TEN[precision]) >= 0) {
        decimals--;
    }
    uint64_t digits = scale_exactly(magnitude, POWERS_OF_TEN[decimals]);
    for (; decimals > 0 && digits % 10 == 0; decimals--) {
        digits /= 10;
    }
    char text[32];
    char *start = spell_before(text + sizeof text, digits, decimals);
    if (value < 0) {
        *--start = '-';
    }
    buffer_add(out, start, (size_t)(text + sizeof text - start));
}

void number_write_exact(Buffer *out, double value) {
    write_digits(out, value, ROUND_TRIP_DIGITS);
}

void number_write_shortest(Buffer *out, double value) {
    const size_t start = out->size;
    for (int precision = 15; precision < ROUND_TRIP_DIGITS; precision++) {
        write_digits(out, value, precision);
        double read = 0;
        if (out->failed ||
            (number_parse((Text){out->data + start, out->size - start}, &read) && read == value)) {
            return;
        }
        buffer_truncate(out, start);
    }
    write_digits(out, value, ROUND_TRIP_DIGITS);
}

void number_write_rounded(Buffer *out, double value) {
    /* Far from zero, 12 digits would round away the differences between arms. */
    write_digits(out, value, fabs(value) < 1e4 ? 12 : 16);
}
