#include "server/http/request/multipart.h"

#include "common/base/array.h"
#include "server/http/limits.h"
#include "server/http/request/header_value.h"

#include <stdio.h>
#include <unistr.h>

enum {
    LONGEST_BOUNDARY = 256
};

static const Text LINE_END = {"\r\n", 2};

bool multipart_boundary(const char *content_type, Text *boundary, Error *error) {
    *boundary = header_parameter(text_of(content_type), "boundary");
    return (boundary->size > 0 && boundary->size <= LONGEST_BOUNDARY) ||
           FAIL(error, ERROR_UNREADABLE, "Content-Type: the form needs a boundary of 1 to %d bytes",
                LONGEST_BOUNDARY);
}

static bool refuse_form(Error *error) {
    return FAIL(error, ERROR_UNREADABLE,
                "the multipart form is malformed or cut short, or its boundary is not the one in "
                "Content-Type");
}

static bool take_prefix(Text *rest, Text prefix) {
    if (rest->size < prefix.size || memcmp(rest->data, prefix.data, prefix.size) != 0) {
        return false;
    }
    *rest = (Text){rest->data + prefix.size, rest->size - prefix.size};
    return true;
}

/* Takes `before`, and the mark after it, off `rest`. */
static bool take_until(Text *rest, Text mark, Text *before) {
    const char *const found = memmem(rest->data, rest->size, mark.data, mark.size);
    if (found == NULL) {
        return false;
    }
    *before = (Text){rest->data, (size_t)(found - rest->data)};
    *rest = (Text){found + mark.size, rest->size - before->size - mark.size};
    return true;
}

static bool check_encoding(Text encoding, Error *error) {
    return header_is(encoding, "binary") || header_is(encoding, "8bit") ||
           header_is(encoding, "7bit") ||
           FAIL(error, ERROR_UNREADABLE,
                "Content-Transfer-Encoding: send each part of a form as it is, not encoded");
}

/* Takes a part's headers, and the empty line after them, off `part`. */
static bool take_headers(Text *part, Text *name, Error *error) {
    *name = text_of(NULL);
    for (Text line; part->size > 0 && !take_prefix(part, LINE_END);) {
        if (!take_until(part, LINE_END, &line)) {
            return refuse_form(error);
        }
        const Text header = header_take(&line, ':');
        if (header_is(header, "Content-Disposition")) {
            *name = header_parameter(line, "name");
        } else if (header_is(header, "Content-Transfer-Encoding") && !check_encoding(line, error)) {
            return false;
        }
    }
    return (name->data != NULL && memchr(name->data, '\0', name->size) == NULL &&
            u8_check((const uint8_t *)name->data, name->size) == NULL) ||
           FAIL(error, ERROR_UNREADABLE, "each part of a form needs a name in UTF-8");
}

static bool add_part(Buffer *body, Text part, Multipart *form, Error *error) {
    Text name;
    if (!take_headers(&part, &name, error)) {
        return false;
    }
    if (form->count == LIMIT_FORM_PARTS) {
        return FAIL(error, ERROR_OVER_LIMIT, "the form is over the limit of %zu parts",
                    LIMIT_FORM_PARTS);
    }
    if (!ARRAY_RESERVE(form->parts, form->capacity, form->count + 1, error)) {
        return false;
    }
    body->data[name.data + name.size - body->data] = '\0';
    body->data[part.data + part.size - body->data] = '\0';
    form->parts[form->count++] = (FormPart){name.data, part};
    return true;
}

bool multipart_split(Buffer *body, Text boundary, Multipart *form, Error *error) {
    char spelt[LONGEST_BOUNDARY + sizeof "\r\n--"];
    snprintf(spelt, sizeof spelt, "\r\n--%.*s", (int)boundary.size, boundary.data);
    const Text delimiter = text_of(spelt);
    Text rest = buffer_text(body);
    Text piece;
    if (!take_prefix(&rest, text_of(spelt + LINE_END.size)) &&
        !take_until(&rest, delimiter, &piece)) {
        return refuse_form(error);
    }
    while (!take_prefix(&rest, text_of("--"))) {
        while (take_prefix(&rest, text_of(" ")) || take_prefix(&rest, text_of("\t"))) {
        }
        if (!take_prefix(&rest, LINE_END) || !take_until(&rest, delimiter, &piece)) {
            return refuse_form(error);
        }
        if (!add_part(body, piece, form, error)) {
            return false;
        }
    }
    return form->count > 0 || refuse_form(error);
}
