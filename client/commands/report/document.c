#include "client/commands/report/document.h"

#include "client/terminal/ranking.h"
#include "common/base/embed.h"
#include "common/base/memory.h"
#include "common/page/files.h"

#include <ctype.h>
#include <string.h>

#define EMBED_FILE(stem, extension)                                                                \
    EMBED(report_##stem##_##extension, "common/page/" #stem "." #extension)
#define LIST_FILE(stem, extension) {#stem, #extension, report_##stem##_##extension},
#define EACH_FILE(X) EACH_SHARED_FILE(X) EACH_REPORT_FILE(X)

EACH_FILE(EMBED_FILE)

typedef struct {
    const char *stem;
    const char *extension;
    Text (*content)(void);
} ReportFile;

static const ReportFile FILES[] = {EACH_FILE(LIST_FILE)};

static void add_as_text(Buffer *out, const char *text) {
    for (; text != NULL && *text != '\0'; text++) {
        if (*text == '<' || *text == '&') {
            buffer_add_string(out, *text == '<' ? "&lt;" : "&amp;");
        } else {
            buffer_add(out, text, 1);
        }
    }
}

/* A module in a data: address has no folder, so its imports lose their "./" and go by the map. */
static void add_data_address(Buffer *out, const char *type, Text content) {
    static const char RELATIVE[] = " from \"./";
    buffer_printf(out, "\"data:%s;charset=utf-8,", type);
    for (size_t at = 0; at < content.size; at++) {
        const unsigned char byte = (unsigned char)content.data[at];
        if (strncmp(content.data + at, RELATIVE, strlen(RELATIVE)) == 0) {
            buffer_add_string(out, " from %22");
            at += strlen(RELATIVE) - 1;
        } else if (isalnum(byte) || strchr(" !$'()*+,-.;=?@[]^_`{|}~", byte) != NULL) {
            buffer_add(out, &byte, 1);
        } else {
            buffer_printf(out, "%%%02X", byte);
        }
    }
    buffer_add_string(out, "\"");
}

static void add_styles(Buffer *out) {
    buffer_add_string(out, "<style>\n");
    for (const ReportFile *file = FILES; file < FILES + COUNT_OF(FILES); file++) {
        if (strcmp(file->extension, "css") == 0) {
            buffer_add_string(out, file->content().data);
        }
    }
    buffer_add_string(out, "</style>\n");
}

static void add_modules(Buffer *out) {
    const char *separator = "";
    buffer_add_string(out, "<script type=\"importmap\">{\"imports\": {\n");
    for (const ReportFile *file = FILES; file < FILES + COUNT_OF(FILES); file++) {
        if (strcmp(file->extension, "js") == 0) {
            buffer_printf(out, "%s\"%s.js\": ", separator, file->stem);
            add_data_address(out, "text/javascript", file->content());
            separator = ",\n";
        }
    }
    buffer_add_string(out, "\n}}</script>\n"
                           "<script type=\"module\">import \"report.js\";</script>\n");
}

/* In JSON a '<' can only stand in a string. Escaped, no id can end the element that holds it. */
static void add_data(Buffer *out, Text data) {
    buffer_add_string(out, "<script type=\"application/json\" id=\"data\">");
    for (const char *angle; (angle = memchr(data.data, '<', data.size)) != NULL;) {
        const size_t before = (size_t)(angle - data.data);
        buffer_add(out, data.data, before);
        buffer_add_string(out, "\\u003c");
        data = (Text){angle + 1, data.size - before - 1};
    }
    buffer_add(out, data.data, data.size);
    buffer_add_string(out, "</script>\n");
}

/* Previews of mail and files run no script. */
static void add_fallback(Buffer *out, const char *name, const json_t *display) {
    static const char *const PASSAGES[] = {"pick", "verdict"};
    buffer_add_string(out, "<noscript><h1>");
    add_as_text(out, name);
    buffer_add_string(out, "</h1>\n");
    for (size_t kind = 0; kind < COUNT_OF(PASSAGES); kind++) {
        const json_t *const passage = json_object_get(display, PASSAGES[kind]);
        for (size_t index = 0; index < json_array_size(passage); index++) {
            Buffer text = {0};
            paragraph_write(&text, json_array_get(passage, index));
            buffer_add_string(out, "<p class=\"id\">");
            add_as_text(out, text.data);
            buffer_add_string(out, "</p>\n");
            out->failed |= text.failed;
            buffer_free(&text);
        }
    }
    buffer_add_string(out, "<p>Before you act on this, open the file in a browser that runs "
                           "JavaScript: it has the ranking, and the findings to beware of. It "
                           "loads nothing from elsewhere.</p></noscript>\n");
}

void report_document(Buffer *out, const char *name, const json_t *display, Text data) {
    buffer_add_string(
        out, "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
             "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
             "script-src 'unsafe-inline' data:; style-src 'unsafe-inline'; img-src data:\">\n"
             "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
             "<meta name=\"color-scheme\" content=\"light dark\">\n<title>");
    add_as_text(out, name);
    buffer_add_string(out, " · blindpick report</title>\n");
    add_styles(out);
    add_modules(out);
    buffer_add_string(out, "</head>\n<body>\n<header class=\"masthead\"><span class=\"brand\">"
                           "<img alt=\"\" width=\"26\" height=\"26\" src=");
    add_data_address(out, "image/svg+xml", report_icon_svg());
    buffer_add_string(out, ">blindpick report</span></header>\n<main id=\"view\">\n");
    add_fallback(out, name, display);
    buffer_add_string(out, "</main>\n");
    add_data(out, data);
    buffer_add_string(out, "</body>\n</html>\n");
}
