#include "server/store/model.h"

#include <stdio.h>

StoreKey pool_key(const char *name) {
    StoreKey key;
    snprintf(key.text, sizeof key.text, "%.*s" POOL_MARK, (int)LIMIT_NAME_BYTES, name);
    return key;
}

bool key_not_found(const char *key, Error *error) {
    return FAIL(error, ERROR_NOT_FOUND, "there is no %s named \"%.*s\"",
                key_is_of_pool(key) ? "pool" : "experiment", (int)strcspn(key, POOL_MARK), key);
}
