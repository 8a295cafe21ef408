#include "common/json/json_write.h"
#include "common/json/number.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

static void commas_and_escapes_are_placed(void **state) {
    (void)state;
    Buffer out = {0};
    JsonWriter json = json_writer(&out);
    json_begin_object(&json, NULL);
    json_put_exact_row(&json, "none", NULL, 0);
    json_put_exact_row(&json, "row", (const double[]){-0.0, NAN, 0.5}, 3);
    json_put_key(&json, (Text){"a\"b, cut", 3});
    json_put_string(&json, NULL, "\\\n");
    json_begin_array(&json, "lines");
    json_break_line(&json);
    json_put_count(&json, NULL, UINT64_MAX);
    json_break_line(&json);
    json_put_tree(&json, NULL, json_object());
    json_put_string(&json, NULL, NULL);
    json_end_array(&json);
    json_put_shortest(&json, "x", 0.1);
    json_end_object(&json);
    json_end_line(&json);
    json_put_flag(&json, NULL, true);
    assert_string_equal(out.data, "{\"none\":[],\"row\":[0,null,0.5],\"a\\\"b\":\"\\\\\\n\","
                                  "\"lines\":[\n18446744073709551615,\n{},null],\"x\":0.1}\ntrue");
    buffer_free(&out);
}

static void a_tree_that_was_not_built_fails_the_buffer(void **state) {
    (void)state;
    Buffer out = {0};
    JsonWriter json = json_writer(&out);
    json_put_tree(&json, NULL, NULL);
    assert_true(out.failed);
    buffer_free(&out);
}

static void check_digits(double value, Buffer *out) {
    char expected[320];
    snprintf(expected, sizeof expected, "%.17g", value);
    buffer_truncate(out, 0);
    number_write_exact(out, value);
    assert_string_equal(out->data, expected);
    snprintf(expected, sizeof expected, "%.*g", fabs(value) < 1e4 ? 12 : 16, value);
    buffer_truncate(out, 0);
    number_write_rounded(out, value);
    assert_string_equal(out->data, expected);
    int precision = 15;
    do {
        snprintf(expected, sizeof expected, "%.*g", precision++, value);
    } while (strtod(expected, NULL) != value);
    buffer_truncate(out, 0);
    number_write_shortest(out, value);
    assert_string_equal(out->data, expected);
    for (int decimals = 0; fabs(value) < 1e20 && decimals < 24; decimals += 3) {
        snprintf(expected, sizeof expected, "%.*f", decimals, value);
        char room[NUMBER_FIXED_BYTES];
        assert_string_equal(number_spell_fixed(room, fabs(value), decimals),
                            expected + (value < 0));
        double read = 0;
        assert_true(number_parse(text_of(expected), &read) && read == strtod(expected, NULL));
    }
    double read = 0;
    assert_true(number_parse(buffer_text(out), &read) && read == value);
}

static void numbers_are_written_and_read_as_by_the_c_library(void **state) {
    (void)state;
    Buffer out = {0};
    for (int exponent = -8; exponent <= 20; exponent++) {
        double value = pow(10, exponent) * (1 - 0x1p-49);
        for (int step = 0; step < 40; step++) {
            value = nextafter(value, INFINITY);
            check_digits(value, &out);
        }
    }
    unsigned short seed[3] = {1, 2, 3};
    for (int trial = 0; trial < 30000; trial++) {
        const double value = (erand48(seed) - 0.5) * pow(10, 24 * erand48(seed) - 6);
        check_digits(value, &out);
        check_digits(ldexp(1 + round(erand48(seed) * 1e6), trial % 60 - 35), &out); /* exact ties */
        check_digits((round(erand48(seed) * 1e6) + 0.5) / 1e3, &out); /* all but ties */
    }
    for (uint64_t whole = (1ULL << 53) - 4; whole < (1ULL << 53) + 9; whole++) {
        buffer_truncate(&out, 0);
        number_write_count(&out, whole);
        buffer_add_string(&out, ".0");
        double read = 0;
        assert_true(number_parse(buffer_text(&out), &read) && read == (double)whole);
    }
    buffer_free(&out);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(commas_and_escapes_are_placed),
        cmocka_unit_test(numbers_are_written_and_read_as_by_the_c_library),
        cmocka_unit_test(a_tree_that_was_not_built_fails_the_buffer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
