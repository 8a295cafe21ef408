#include "server/http/router.h"

#include "common/base/ids.h"
#include "server/http/limits.h"

#include <ctype.h>
#include <microhttpd.h>
#include <stdio.h>

enum {
    MOST_SEGMENTS = 8
};

typedef struct {
    char bytes[LIMIT_PATH_BYTES + 1];
    Text segments[MOST_SEGMENTS];
    size_t count;
} Path;

typedef struct {
    Text name;
    Text arm;
    Text round;
} Captures;

/* False for what cannot be any route's path. */
static bool split(const char *raw, size_t size, Path *path) {
    if (raw[0] != '/') {
        return false;
    }
    memcpy(path->bytes, raw, size + 1);
    char *rest = path->bytes + 1;
    for (path->count = 0; rest != NULL && path->count < MOST_SEGMENTS; path->count++) {
        char *const segment = strsep(&rest, "/");
        path->segments[path->count] = (Text){segment, MHD_http_unescape(segment)};
    }
    return rest == NULL;
}

static bool fits(const char *pattern, const Path *path, Captures *captures) {
    *captures = (Captures){0};
    for (size_t index = 0; index < path->count; index++) {
        if (*pattern++ != '/') {
            return false;
        }
        const Text wanted = {pattern, (size_t)(strchrnul(pattern, '/') - pattern)};
        if (text_equal(wanted, text_of("{name}")) || text_equal(wanted, text_of("{pool}"))) {
            captures->name = path->segments[index];
        } else if (text_equal(wanted, text_of("{arm}"))) {
            captures->arm = path->segments[index];
        } else if (text_equal(wanted, text_of("{round}"))) {
            captures->round = path->segments[index];
        } else if (!text_equal(wanted, path->segments[index])) {
            return false;
        }
        pattern += wanted.size;
    }
    return *pattern == '\0';
}

static bool read_round(Text text, uint64_t *round, Error *error) {
    bool valid = true;
    for (size_t at = 0; valid && at < text.size; at++) {
        *round = 10 * *round + (uint64_t)(text.data[at] - '0');
        valid = isdigit((unsigned char)text.data[at]) && *round < LIMIT_SAFE_INTEGER;
    }
    return (valid && *round > 0) ||
           FAIL(error, ERROR_NOT_FOUND, "there is no round \"%.*s\": rounds are numbered from 1",
                TEXT_ARGS(text));
}

static bool read_captures(const Captures *captures, Match *match, Error *error) {
    if (captures->name.data != NULL) {
        if (!name_is_valid(captures->name)) {
            return FAIL(error, ERROR_INVALID,
                        "a name is 1 to 64 letters, digits, '_', '.' or '-', and "
                        "starts with a letter or digit");
        }
        memcpy(match->name, captures->name.data, captures->name.size);
    }
    if (captures->arm.data != NULL) {
        if (!id_check(captures->arm, error)) {
            return FAIL_AT(error, "the arm");
        }
        memcpy(match->arm, captures->arm.data, captures->arm.size);
    }
    return captures->round.data == NULL || read_round(captures->round, &match->round, error);
}

static void allow(Match *match, const char *method) {
    const size_t used = strlen(match->allow);
    snprintf(match->allow + used, sizeof match->allow - used, "%s%s%s", used > 0 ? ", " : "",
             method, strcmp(method, "GET") == 0 ? ", HEAD" : "");
}

static bool refuse(const Endpoint *endpoints, size_t endpoint_count, const Path *path, Match *match,
                   Error *error) {
    for (size_t index = 0; index < endpoint_count; index++) {
        if (fits(endpoints[index].route.path, path, &(Captures){0})) {
            allow(match, endpoints[index].route.method);
        }
    }
    if (match->allow[0] != '\0') {
        return FAIL(error, ERROR_METHOD_NOT_ALLOWED, "this path takes %s", match->allow);
    }
    return FAIL(error, ERROR_NOT_FOUND, "this daemon has no such path; /openapi.json lists them");
}

bool router_match(const Endpoint *endpoints, size_t endpoint_count, const char *method,
                  const char *raw_path, Match *match, Error *error) {
    const size_t size = strlen(raw_path);
    if (size > LIMIT_PATH_BYTES) {
        return FAIL(error, ERROR_OVER_LIMIT, "the path is over the limit of %zu bytes",
                    LIMIT_PATH_BYTES);
    }
    Path path;
    if (!split(raw_path, size, &path)) {
        path.count = 0;
    }
    const char *const wanted = strcmp(method, "HEAD") == 0 ? "GET" : method;
    for (size_t index = 0; index < endpoint_count; index++) {
        const Route *const route = &endpoints[index].route;
        Captures captures;
        if (strcmp(route->method, wanted) == 0 && fits(route->path, &path, &captures)) {
            match->endpoint = &endpoints[index];
            return read_captures(&captures, match, error);
        }
    }
    return refuse(endpoints, endpoint_count, &path, match, error);
}
