#include "client/http/url.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <strings.h>

static bool part_is(CURLU *parsed, CURLUPart part, const char *wanted) {
    char *text = NULL;
    const bool is = curl_url_get(parsed, part, &text, 0) == CURLUE_OK && strcmp(text, wanted) == 0;
    curl_free(text);
    return is;
}

/* libcurl has put a numeric host, such as 127.1, in its usual form by now. */
static bool names_this_machine(const char *host) {
    const size_t size = strlen(host) - (*host != '\0' && host[strlen(host) - 1] == '.');
    const size_t word = strlen("localhost");
    if (size >= word && strncasecmp(host + size - word, "localhost", word) == 0) {
        return size == word || host[size - word - 1] == '.';
    }
    char bare[INET6_ADDRSTRLEN] = "";
    struct in6_addr six;
    if (sscanf(host, "[%45[^]]", bare) == 1 && inet_pton(AF_INET6, bare, &six) == 1) {
        return IN6_IS_ADDR_LOOPBACK(&six) || IN6_IS_ADDR_UNSPECIFIED(&six) ||
               (IN6_IS_ADDR_V4MAPPED(&six) && six.s6_addr[12] == IN_LOOPBACKNET);
    }
    struct in_addr four;
    return inet_pton(AF_INET, host, &four) == 1 &&
           (four.s_addr == INADDR_ANY || ntohl(four.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET);
}

bool url_check(const Remote *remote, bool *is_loopback, Error *error) {
    if (strpbrk(remote->url, "@?#") != NULL) { /* not quoted, since it may hold a password */
        return FAIL(error, ERROR_INVALID, "the %s's URL cannot have a user, a query or a fragment",
                    remote->role);
    }
    CURLU *const parsed = curl_url();
    if (parsed == NULL) {
        return FAIL(error, ERROR_NO_MEMORY, "out of memory");
    }
    const bool ok =
        curl_url_set(parsed, CURLUPART_URL, remote->url, CURLU_GUESS_SCHEME) == CURLUE_OK &&
        (part_is(parsed, CURLUPART_SCHEME, "http") || part_is(parsed, CURLUPART_SCHEME, "https"));
    char *host = NULL;
    *is_loopback =
        curl_url_get(parsed, CURLUPART_HOST, &host, 0) == CURLUE_OK && names_this_machine(host);
    curl_free(host);
    curl_url_cleanup(parsed);
    return ok || FAIL(error, ERROR_INVALID, "\"%s\" is not the http or https URL of a %s",
                      remote->url, remote->role);
}

static void add_encoded(Buffer *url, Text text) {
    char *const encoded = text.size == 0 ? NULL : curl_easy_escape(NULL, text.data, (int)text.size);
    url->failed |= text.size > 0 && encoded == NULL;
    buffer_add_string(url, encoded == NULL ? "" : encoded);
    curl_free(encoded);
}

void url_write_query(Buffer *out, const Parameters *query) {
    for (size_t i = 0; i < query->count; i++) {
        buffer_printf(out, "%s%s=", i == 0 ? "" : "&", query->parts[i].name);
        add_encoded(out, query->parts[i].content);
    }
}

bool url_write(Buffer *url, const Remote *remote, const RemoteCall *call, Error *error) {
    const char *const base = remote->url;
    size_t size = strlen(base);
    while (size > 0 && base[size - 1] == '/') {
        size--;
    }
    buffer_add(url, base, size);
    if (call->experiment != NULL) {
        buffer_add_string(url, "/v1/experiments/");
        add_encoded(url, text_of(call->experiment));
    }
    if (call->pool != NULL) {
        buffer_add_string(url, "/v1/pools/");
        add_encoded(url, text_of(call->pool));
    }
    if (call->arm != NULL) {
        buffer_add_string(url, "/arms/");
        add_encoded(url, text_of(call->arm));
    }
    buffer_add_string(url, call->path == NULL ? "" : call->path);
    if (call->query != NULL && call->query->count > 0) {
        buffer_add_string(url, "?");
        url_write_query(url, call->query);
    }
    return buffer_ok(url, error);
}
