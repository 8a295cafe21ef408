#include "client/commands/report/document.h"

#include "client/terminal/ranking.h"
#include "common/base/embed.h"
#include "common/base/memory.h"
#include "common/json/json_read.h"
#include "common/json/json_scan.h"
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
static void escape_angles(Buffer *data) {
    static const char ESCAPE[] = "\\u003c";
    const size_t growth = strlen(ESCAPE) - 1;
    size_t shift = 0;
    for (const char *angle = data->data; (angle = strchr(angle, '<')) != NULL; angle++) {
        shift += growth;
    }
    if (!buffer_reserve(data, shift)) {
        return;
    }
    char *end = data->data + data->size + 1;
    data->size += shift;
    for (; shift > 0; shift -= growth) {
        char *const angle = memrchr(data->data, '<', (size_t)(end - data->data));
        memmove(angle + 1 + shift, angle + 1, (size_t)(end - angle - 1));
        memcpy(angle + shift - growth, ESCAPE, growth + 1);
        end = angle;
    }
}

/* From the start of that member's value on, so that the rest is not walked; or empty. */
static Text from_member(Text object, const char *quoted_key) {
    JsonCursor cursor = json_cursor(object);
    Text key;
    Text value;
    while ((json_scan_take(&cursor, '{') || json_scan_take(&cursor, ',')) &&
           json_scan_value(&cursor, &key) && json_scan_take(&cursor, ':')) {
        if (text_equal(key, text_of(quoted_key))) {
            return (Text){cursor.at, (size_t)(cursor.end - cursor.at)};
        }
        json_scan_value(&cursor, &value);
    }
    return text_of("");
}

static bool add_passage(Buffer *out, Text display, const char *quoted_key, Error *error) {
    JsonCursor cursor = json_cursor(from_member(display, quoted_key));
    Text encoded;
    json_t *passage = NULL;
    if (json_scan_value(&cursor, &encoded) && !json_read(encoded, &passage, error)) {
        return false;
    }
    for (size_t index = 0; index < json_array_size(passage); index++) {
        Buffer text = {0};
        paragraph_write(&text, json_array_get(passage, index));
        buffer_add_string(out, "<p class=\"id\">");
        add_as_text(out, text.data);
        buffer_add_string(out, "</p>\n");
        out->failed |= text.failed;
        buffer_free(&text);
    }
    json_decref(passage);
    return true;
}

/* Previews of mail and files run no script. */
static bool add_fallback(Buffer *out, const char *name, Text data, Error *error) {
    const Text display = from_member(from_member(data, "\"answer\""), "\"display\"");
    buffer_add_string(out, "<noscript><h1>");
    add_as_text(out, name);
    buffer_add_string(out, "</h1>\n");
    const bool ok = add_passage(out, display, "\"pick\"", error) &&
                    add_passage(out, display, "\"verdict\"", error);
    buffer_add_string(out, "<p>Before you act on this, open the file in a browser that runs "
                           "JavaScript: it has the ranking, and the findings to beware of. It "
                           "loads nothing from elsewhere.</p></noscript>\n");
    return ok;
}

static void add_top(Buffer *out, const char *name) {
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
}

bool report_document(Buffer *data, const char *name, Error *error) {
    Buffer before = {0};
    add_top(&before, name);
    bool ok = buffer_ok(data, error) && add_fallback(&before, name, buffer_text(data), error);
    buffer_add_string(&before, "</main>\n<script type=\"application/json\" id=\"data\">");
    ok = ok && buffer_ok(&before, error);
    if (ok) {
        escape_angles(data);
        buffer_prepend(data, buffer_text(&before));
        buffer_add_string(data, "</script>\n</body>\n</html>\n");
    }
    buffer_free(&before);
    return ok && buffer_ok(data, error);
}
