#include "client/http/page_address.h"

#include "client/http/url.h"
#include "client/terminal/files.h"

#include <limits.h>
#include <unistd.h>

/* Replaces `address` by that of a file in the folder that leads there. */
static bool hide_in_file(const char *folder, Buffer *address, Error *error) {
    char path[PATH_MAX + 32];
    char whole_path[PATH_MAX];
    snprintf(path, sizeof path, "%s/live.html", folder);
    Buffer page = {0};
    buffer_printf(&page,
                  "<!doctype html>\n<title>blindpick</title>\n"
                  "<meta http-equiv=\"refresh\" content=\"0; url=%s\">\n",
                  address->data);
    CURLU *const url = curl_url();
    char *text = NULL;
    const bool ok = buffer_ok(&page, error) && file_write(path, buffer_text(&page), error) &&
                    ((realpath(path, whole_path) != NULL &&
                      curl_url_set(url, CURLUPART_SCHEME, "file", 0) == CURLUE_OK &&
                      curl_url_set(url, CURLUPART_PATH, whole_path, CURLU_URLENCODE) == CURLUE_OK &&
                      curl_url_get(url, CURLUPART_URL, &text, 0) == CURLUE_OK) ||
                     FAIL(error, ERROR_INTERNAL, "cannot find the address of %s", path));
    buffer_truncate(address, 0);
    buffer_add_string(address, ok ? text : "");
    curl_free(text);
    curl_url_cleanup(url);
    buffer_free(&page);
    return ok && buffer_ok(address, error);
}

bool page_address(const ClientConnection *connection, const char *experiment,
                  const Parameters *question, FILE *stream, Buffer *address, Error *error) {
    buffer_printf(address, "%s/#/%s", connection->recommender.url, experiment);
    const bool has_question = question != NULL && question->count > 0;
    if (has_question) {
        buffer_add_string(address, "?");
        url_write_query(address, question);
    }
    if (connection->own_folder == NULL) {
        return buffer_ok(address, error);
    }
    Buffer line = {0};
    const bool ok = file_read(connection->recommender.token_file, &line, error);
    const char *const token = buffer_text(&line).data;
    buffer_printf(address, "%ctoken=%.*s", has_question ? '&' : '?', (int)strcspn(token, " "),
                  token);
    buffer_free(&line);
    return ok && buffer_ok(address, error) &&
           (isatty(fileno(stream)) || hide_in_file(connection->own_folder, address, error));
}
