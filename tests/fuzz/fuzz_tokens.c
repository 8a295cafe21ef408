/* The two parsers that decide access: token files, and request paths. */
#include "common/base/memory.h"
#include "server/http/router.h"
#include "server/http/tokens.h"
#include "tests/fuzz/fuzz.h"

static const Endpoint ENDPOINTS[] = {
    {.route = {.method = "GET", .path = "/healthz"}},
    {.route = {.method = "GET", .path = EXPERIMENT_PATH}},
    {.route = {.method = "PUT", .path = EXPERIMENT_PATH}},
    {.route = {.method = "GET", .path = EXPERIMENT_PATH "/feedback/{round}"}},
};

static bool try_path(Text input) {
    char *const path = strndup(input.data, input.size);
    REQUIRE(path != NULL);
    Error error = {0};
    Match match = {0};
    const bool taken = explained(
        router_match(ENDPOINTS, COUNT_OF(ENDPOINTS), "GET", path, &match, &error), &error);
    REQUIRE(!taken || match.endpoint == ENDPOINTS || name_is_valid(text_of(match.name)));
    free(path);
    return taken;
}

static bool try_tokens(Text input) {
    Error error = {0};
    Tokens tokens = {0};
    const bool taken = explained(tokens_parse(input, &tokens, &error), &error);
    REQUIRE(taken || tokens.count == 0);
    REQUIRE(tokens_find(&tokens, text_of("")) == NULL && tokens_find(&tokens, input) == NULL);
    size_t first_word = 0;
    while (first_word < input.size && input.data[first_word] != ' ') {
        first_word++;
    }
    const Grant *const grant = tokens_find(&tokens, (Text){input.data, first_word});
    REQUIRE(grant == NULL || (grant->role != ROLE_PUBLIC && role_name(grant->role) != NULL));
    REQUIRE(grant == NULL || grant->prefix[0] == '\0' || name_is_valid(text_of(grant->prefix)));
    tokens_free(&tokens);
    return taken;
}

bool fuzz_one(Text input) {
    const bool is_path = try_path(input);
    return try_tokens(input) || is_path;
}
