/* The token file: lines of `TOKEN ROLE [NAME-PREFIX]`, blank lines and # comments. Only digests of
 * the tokens are kept, and no error quotes the file. */
#ifndef BLINDPICK_HTTP_TOKENS_H
#define BLINDPICK_HTTP_TOKENS_H

#include "common/base/limits.h"
#include "server/http/route.h"

typedef struct {
    Role role;
    char prefix[LIMIT_NAME_BYTES + 1]; /* "" opens every name */
} Grant;

/* Start from {0}. */
typedef struct {
    size_t count;
    size_t shortest; /* the length of the shortest token */
    /* private */
    struct TokenEntry *entries;
    size_t capacity;
} Tokens;

/* On failure `tokens` is left empty. */
bool tokens_parse(Text file, Tokens *tokens, Error *error);

/* NULL for an unknown token. The time taken does not show how much of a token was right. */
const Grant *tokens_find(const Tokens *tokens, Text token);

void tokens_free(Tokens *tokens);

const char *role_name(Role role);

#endif
