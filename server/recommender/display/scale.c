#include "server/recommender/display/scale.h"

#include "common/json/figures.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* A row is a contender up to this many times as far behind the leader as the middle row. */
    CONTENDER_REACH = 4,
    LEAST_PRICE_DIGITS = 4,
    MOST_PRICE_DIGITS = 12
};

static const double SPAN_WITHOUT_SCORES = 0.5;

/* The largest of 1, 2 or 5 times a power of ten that is at most `size`. */
static double round_size(double size) {
    char text[32];
    snprintf(text, sizeof text, "%.6e", size);
    const char *const digit = text[0] >= '5' ? "5" : text[0] >= '2' ? "2" : "1";
    char rounded[32];
    snprintf(rounded, sizeof rounded, "%s%s", digit, strchr(text, 'e'));
    return strtod(rounded, NULL);
}

static bool do_prices_differ(const RankedArm *rows, size_t count, int digits) {
    for (const RankedArm *one = rows; one < rows + count; one++) {
        for (const RankedArm *other = rows; other < one; other++) {
            if (fabs(one->price - other->price) > 0 &&
                strcmp(figure_with_digits(one->price, digits).text,
                       figure_with_digits(other->price, digits).text) == 0) {
                return false;
            }
        }
    }
    return true;
}

static int price_digits_of(const Recommendation *answer) {
    const size_t count =
        answer->ranking_count < SCALE_EXTRA_ROWS ? answer->ranking_count : SCALE_EXTRA_ROWS;
    int digits = LEAST_PRICE_DIGITS;
    while (digits < MOST_PRICE_DIGITS && !do_prices_differ(answer->ranking, count, digits)) {
        digits++;
    }
    return digits;
}

DisplayScale display_scale_of(const Recommendation *answer) {
    const RankedArm *const rows = answer->ranking;
    const size_t most = answer->selected_count + SCALE_EXTRA_ROWS;
    const size_t count = answer->ranking_count < most ? answer->ranking_count : most;
    const bool has_units = count > 0 && isfinite(rows[0].estimate);
    const double first = has_units ? rows[0].estimate : 0;
    double low = has_units ? fmin(first, rows[0].lower) : 0;
    double high = has_units ? fmax(first, rows[0].upper) : 0;
    /* Where most rows are hopeless, the leader's own size is the better guide. */
    const double most_span = fmax(fabs(first), high - low);
    for (size_t place = 1; has_units && place < count; place++) {
        if (fabs(rows[place].estimate - first) <=
            CONTENDER_REACH * fabs(rows[count / 2].estimate - first)) {
            low = fmin(low, rows[place].estimate);
            high = fmax(high, rows[place].estimate);
        }
    }
    if (high - low <= 1e-12 * fabs(high)) {
        const double width = first == 0 ? SPAN_WITHOUT_SCORES : fabs(first);
        low = first - width / 2;
        high = first + width / 2;
    }
    const double span = most_span > 0 ? fmin(high - low, most_span) : high - low;
    return (DisplayScale){low, high, decimals_for_span(span), price_digits_of(answer),
                          round_size(span / 10)};
}
