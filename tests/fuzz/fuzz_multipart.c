/* Multipart forms. The input is a Content-Type, a line feed, and the body. */
#include "server/http/limits.h"
#include "server/http/request/multipart.h"
#include "tests/fuzz/fuzz.h"

#include <unistr.h>

/* The body is rearranged in place, so no part may have been written over by a later one. */
static void check_parts(const Multipart *form, const Buffer *body, Text sent) {
    REQUIRE(form->count > 0 && form->count <= LIMIT_FORM_PARTS);
    const char *free_from = body->data;
    for (size_t index = 0; index < form->count; index++) {
        const Text name = text_of(form->parts[index].name);
        const Text content = form->parts[index].content;
        REQUIRE(name.data >= free_from && content.data > name.data + name.size);
        free_from = content.data + content.size + 1;
        REQUIRE(free_from <= body->data + body->size && content.data[content.size] == '\0');
        REQUIRE(u8_check((const uint8_t *)name.data, name.size) == NULL);
        REQUIRE(memmem(sent.data, sent.size, name.data, name.size) != NULL);
        REQUIRE(memmem(sent.data, sent.size, content.data, content.size) != NULL);
    }
}

bool fuzz_one(Text input) {
    const char *const line_end = memchr(input.data, '\n', input.size);
    if (line_end == NULL) {
        return false;
    }
    const size_t type_size = (size_t)(line_end - input.data);
    const Text sent = {line_end + 1, input.size - type_size - 1};
    char *const content_type = strndup(input.data, type_size);
    /* No room to spare, so that a sanitizer sees any access past the end. */
    Buffer body = {calloc(sent.size + 1, 1), sent.size, sent.size + 1, false};
    REQUIRE(content_type != NULL && body.data != NULL);
    memcpy(body.data, sent.data, sent.size);
    Error error = {0};
    Text boundary;
    Multipart form = {0};
    const bool taken = explained(multipart_boundary(content_type, &boundary, &error) &&
                                     multipart_split(&body, boundary, &form, &error),
                                 &error);
    if (taken) {
        check_parts(&form, &body, sent);
    }
    free(form.parts);
    buffer_free(&body);
    free(content_type);
    return taken;
}
