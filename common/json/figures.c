#include "common/json/figures.h"

#include "common/json/number.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    MOST_DECIMALS = 9,
    MOST_DIGITS = 15
};

static const double LARGEST_PLAIN = 1e15;

static int place_of(double value) {
    return value == 0 ? 0 : (int)floor(log10(fabs(value)));
}

static FigureText in_groups(double value, int decimals) {
    char room[NUMBER_FIXED_BYTES];
    const char *const plain = number_spell_fixed(room, fabs(value), decimals);
    const size_t whole = strcspn(plain, ".");
    FigureText figure = {""};
    char *end = figure.text;
    if (value < 0 && strpbrk(plain, "123456789") != NULL) {
        *end++ = '-';
    }
    for (size_t at = 0; plain[at] != '\0'; at++) {
        if (at > 0 && at < whole && (whole - at) % 3 == 0) {
            *end++ = ',';
        }
        *end++ = plain[at];
    }
    return figure;
}

static FigureText with_exponent(double value, int digits) {
    FigureText figure;
    snprintf(figure.text, sizeof figure.text, "%.*g", (int)fmin(fmax(digits, 1), MOST_DIGITS),
             value);
    return figure;
}

FigureText figure_of_count(uint64_t count) {
    return in_groups((double)count, 0);
}

FigureText figure_with_decimals(double value, int decimals) {
    if (!isfinite(value)) {
        return (FigureText){"-"};
    }
    return decimals <= MOST_DECIMALS && fabs(value) < LARGEST_PLAIN
               ? in_groups(value, decimals)
               : with_exponent(value, place_of(value) + 1 + decimals);
}

FigureText figure_with_digits(double value, int digits) {
    if (!isfinite(value)) {
        return (FigureText){"-"};
    }
    if (place_of(value) < -MOST_DECIMALS || fabs(value) >= LARGEST_PLAIN) {
        return with_exponent(value, digits);
    }
    const int decimals = (int)fmax(digits - 1 - place_of(value), 0);
    FigureText figure = in_groups(value, decimals);
    if (decimals > 0) {
        char *end = figure.text + strlen(figure.text);
        while (end[-1] == '0') {
            end--;
        }
        end[end[-1] == '.' ? -1 : 0] = '\0';
    }
    return figure;
}

FigureText percent_of(double probability) {
    FigureText percent = {"-"};
    if (probability >= 0.995) {
        percent = (FigureText){">99%"};
    } else if (probability < 0.01) {
        percent = (FigureText){"<1%"};
    } else if (!isnan(probability)) {
        snprintf(percent.text, sizeof percent.text, "%.0f%%", floor(100 * probability + 1e-9));
    }
    return percent;
}

int decimals_for_span(double span) {
    return span > 0 && isfinite(span) ? (int)fmax(0, 2 - place_of(span)) : 3;
}
