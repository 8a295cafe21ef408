#include "common/base/memory.h"
#include "server/http/limits.h"
#include "server/http/tokens.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include <cmocka.h>

static void assert_grant(const Tokens *tokens, const char *token, Role role, const char *prefix) {
    const Grant *const grant = tokens_find(tokens, text_of(token));
    assert_true(grant != NULL && grant->role == role && strcmp(grant->prefix, prefix) == 0);
}

static void assert_refused(Text file, const char *cause) {
    Tokens tokens;
    Error error;
    assert_false(tokens_parse(file, &tokens, &error));
    assert_non_null(strstr(error.detail, cause));
    assert_null(strstr(error.detail, "secret"));
    assert_int_equal(tokens.count, 0);
}

static void reads_a_file_as_an_editor_saves_it(void **state) {
    (void)state;
    Tokens tokens;
    Error error;
    assert_true(tokens_parse(text_of("\xEF\xBB\xBF# who may do what\r\n"
                                     "root admin\r\n"
                                     "\r\n"
                                     "  relay\tschedule   # no prefix\n"
                                     "#revoked admin\n"
                                     "a#b+/= feedback acme- # the webhook\n"
                                     "viewer read acme-"),
                             &tokens, &error));
    assert_int_equal(tokens.count, 4);
    assert_int_equal(tokens.shortest, 4);
    assert_grant(&tokens, "root", ROLE_ADMIN, "");
    assert_grant(&tokens, "relay", ROLE_SCHEDULE, "");
    assert_grant(&tokens, "a#b+/=", ROLE_FEEDBACK, "acme-");
    assert_grant(&tokens, "viewer", ROLE_READ, "acme-");
    const char *const strangers[] = {"", "roo", "root ", "ROOT", "admin", "revoked", "#revoked"};
    for (size_t index = 0; index < COUNT_OF(strangers); index++) {
        assert_null(tokens_find(&tokens, text_of(strangers[index])));
    }
    tokens_free(&tokens);
}

static void finds_each_of_many(void **state) {
    (void)state;
    Buffer file = {0};
    for (int tenant = 0; tenant < 2000; tenant++) {
        buffer_printf(&file, "t%d read t%d\n", tenant, tenant);
    }
    Tokens tokens;
    Error error;
    assert_true(tokens_parse(buffer_text(&file), &tokens, &error));
    for (int tenant = 0; tenant < 2000; tenant++) {
        char name[16];
        snprintf(name, sizeof name, "t%d", tenant);
        assert_grant(&tokens, name, ROLE_READ, name);
    }
    tokens_free(&tokens);
    buffer_free(&file);
}

static void names_the_line_and_quotes_nothing(void **state) {
    (void)state;
    assert_refused(text_of("a admin\n\nsecret\n"), "line 3: the token must be followed by a role");
    assert_refused(text_of("admin secret"), "role");
    assert_refused(text_of("secret public"), "role");
    assert_refused(text_of("a read secret*"), "prefix");
    assert_refused(text_of("a read b secret"), "too many words");
    assert_refused(text_of("secret\xC3\xA9 read"), "ASCII");
    assert_refused((Text){"secret\0 read", 12}, "ASCII");
    assert_refused(text_of("secret read\nb read\nsecret admin"), "line 1 and line 3");
}

static void bounds_the_token_and_the_prefix(void **state) {
    (void)state;
    char line[LIMIT_TOKEN_BYTES + 16];
    snprintf(line, sizeof line, "%0*d read", (int)LIMIT_TOKEN_BYTES + 1, 0);
    assert_refused(text_of(line), "512");
    snprintf(line, sizeof line, "a read %0*d", (int)LIMIT_NAME_BYTES + 1, 0);
    assert_refused(text_of(line), "prefix");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_a_file_as_an_editor_saves_it),
        cmocka_unit_test(finds_each_of_many),
        cmocka_unit_test(names_the_line_and_quotes_nothing),
        cmocka_unit_test(bounds_the_token_and_the_prefix),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
