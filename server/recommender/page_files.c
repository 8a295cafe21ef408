#include "server/recommender/page_files.h"

#include "common/base/embed.h"
#include "common/page/files.h"

#include <string.h>

#define TYPE_html "text/html; charset=utf-8"
#define TYPE_css "text/css; charset=utf-8"
#define TYPE_js "text/javascript; charset=utf-8"
#define TYPE_svg "image/svg+xml"

#define EMBED_FILE(stem, extension)                                                                \
    EMBED(page_##stem##_##extension, "common/page/" #stem "." #extension)
#define LIST_ASSET(stem, extension)                                                                \
    {#stem "." #extension, TYPE_##extension, page_##stem##_##extension},

#define EACH_ASSET(X) EACH_SHARED_FILE(X) EACH_PAGE_FILE(X)

EMBED_FILE(index, html)
EACH_ASSET(EMBED_FILE)

typedef struct {
    const char *name;
    const char *content_type;
    Text (*content)(void);
} Asset;

static const Asset ASSETS[] = {EACH_ASSET(LIST_ASSET)};

static bool reply_with(Reply *reply, const char *content_type, Text content, Error *error) {
    reply->content_type = content_type;
    buffer_add(&reply->body, content.data, content.size);
    return buffer_ok(&reply->body, error);
}

bool page_index(void *context, const Request *request, Reply *reply, Error *error) {
    (void)context;
    (void)request;
    return reply_with(reply, TYPE_html, page_index_html(), error);
}

bool page_asset(void *context, const Request *request, Reply *reply, Error *error) {
    (void)context;
    for (size_t i = 0; i < sizeof ASSETS / sizeof *ASSETS; i++) {
        if (strcmp(request->name, ASSETS[i].name) == 0) {
            return reply_with(reply, ASSETS[i].content_type, ASSETS[i].content(), error);
        }
    }
    return FAIL(error, ERROR_NOT_FOUND, "the results page has no file '%s'", request->name);
}
