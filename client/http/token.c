#include "client/http/token.h"

#include "common/base/random.h"

enum {
    SECRET_BYTES = 24
};

bool token_make(Buffer *token, Error *error) {
    uint8_t secret[SECRET_BYTES];
    if (!random_entropy(secret, sizeof secret, error)) {
        return false;
    }
    buffer_add_string(token, "bp_");
    for (size_t i = 0; i < sizeof secret; i++) {
        buffer_printf(token, "%02x", secret[i]);
    }
    return buffer_ok(token, error);
}
