#include "server/recommender/page.h"

#include "server/daemon/embed.h"

#include <string.h>

EMBED(index_html, "server/recommender/page/index.html")
EMBED(icon_svg, "server/recommender/page/icon.svg")

typedef struct {
    const char *name;
    const char *content_type;
    Text (*content)(void);
} Asset;

static const Asset ASSETS[] = {
    {"icon.svg", "image/svg+xml", icon_svg},
};

static bool reply_with(Reply *reply, const char *content_type, Text content) {
    reply->content_type = content_type;
    buffer_add(&reply->body, content.data, content.size);
    return true;
}

bool page_index(void *context, const Request *request, Reply *reply, Error *error) {
    (void)context;
    (void)request;
    (void)error;
    return reply_with(reply, "text/html; charset=utf-8", index_html());
}

bool page_asset(void *context, const Request *request, Reply *reply, Error *error) {
    (void)context;
    for (size_t i = 0; i < sizeof ASSETS / sizeof *ASSETS; i++) {
        if (strcmp(request->name, ASSETS[i].name) == 0) {
            return reply_with(reply, ASSETS[i].content_type, ASSETS[i].content());
        }
    }
    return FAIL(error, ERROR_NOT_FOUND, "The results page has no file '%s'.", request->name);
}
