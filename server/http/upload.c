#include "server/http/upload.h"

#include "common/base/array.h"
#include "common/base/memory.h"
#include "server/http/limits.h"

#include <unistr.h>

enum {
    SPLITTER_BYTES = 32768,
    /* A part starts where malloc would put it, so that a file of doubles can be read in place. */
    PART_ALIGNMENT = _Alignof(max_align_t)
};

/* Offsets, because the buffer may move while it grows. */
typedef struct PartPlace {
    size_t name;
    size_t content;
    size_t size;
} PartPlace;

static bool refuse_form(Error *error) {
    return FAIL(error, ERROR_UNREADABLE,
                "the multipart form is malformed or cut short, or its boundary is not the one in "
                "Content-Type");
}

static bool refuse_size(const Upload *upload, Error *error) {
    return FAIL(error, ERROR_OVER_LIMIT, "the body is over this route's limit of %zu bytes",
                upload->limit);
}

static bool start_part(Upload *upload, const char *name, Error *error) {
    if (name == NULL || u8_check((const uint8_t *)name, strlen(name)) != NULL) {
        return FAIL(error, ERROR_UNREADABLE, "each part of a form needs a quoted name in UTF-8");
    }
    if (upload->place_count == LIMIT_FORM_PARTS) {
        return FAIL(error, ERROR_OVER_LIMIT, "the form is over the limit of %zu parts",
                    LIMIT_FORM_PARTS);
    }
    if (!ARRAY_RESERVE(upload->places, upload->place_capacity, upload->place_count + 1, error)) {
        return false;
    }
    static const char zeros[PART_ALIGNMENT];
    Buffer *const bytes = &upload->bytes;
    buffer_add(bytes, zeros, 1);
    const size_t name_place = bytes->size;
    buffer_add_string(bytes, name);
    buffer_add(bytes, zeros, PART_ALIGNMENT - bytes->size % PART_ALIGNMENT);
    upload->places[upload->place_count++] = (PartPlace){name_place, bytes->size, 0};
    return buffer_ok(bytes, error);
}

/* The splitter may announce a part with no bytes, and then send its first bytes at offset 0. */
static bool continues_part(const Upload *upload, const char *name, uint64_t offset, size_t size) {
    if (upload->place_count == 0 || name == NULL) {
        return false;
    }
    const PartPlace *const last = &upload->places[upload->place_count - 1];
    return offset > 0 ||
           (last->size == 0 && size > 0 && strcmp(upload->bytes.data + last->name, name) == 0);
}

static enum MHD_Result add_to_part(void *context, enum MHD_ValueKind kind, const char *name,
                                   const char *file_name, const char *content_type,
                                   const char *encoding, const char *data, uint64_t offset,
                                   size_t size) {
    (void)kind, (void)file_name, (void)content_type, (void)encoding;
    Upload *const upload = context;
    if (!continues_part(upload, name, offset, size) && !start_part(upload, name, upload->error)) {
        return MHD_NO;
    }
    buffer_add(&upload->bytes, data, size);
    upload->places[upload->place_count - 1].size += size;
    return buffer_ok(&upload->bytes, upload->error) ? MHD_YES : MHD_NO;
}

static bool takes_kind(const Route *route, BodyKind kind) {
    return kind == BODY_JSON || (route->takes & (kind == BODY_CSV ? TAKES_CSV : TAKES_FORM)) != 0;
}

static bool check_kind(BodyKind kind, const Route *route, Error *error) {
    return takes_kind(route, kind) ||
           FAIL(error, ERROR_UNREADABLE, "Content-Type: this route takes JSON%s%s, not %s",
                takes_kind(route, BODY_CSV) ? " or text/csv" : "",
                takes_kind(route, BODY_FORM) ? " or multipart/form-data" : "",
                kind == BODY_CSV ? "CSV" : "a multipart form");
}

bool upload_begin(Upload *upload, struct MHD_Connection *connection, const Head *head,
                  const Route *route, Budget *budget, Error *error) {
    const size_t limit = route->body_limit == 0 ? LIMIT_SMALL_BODY_BYTES : route->body_limit;
    upload->limit = limit < budget->limit ? limit : budget->limit;
    upload->share.budget = budget;
    /* Without a body, a type that the route does not take is no fault. */
    upload->kind = takes_kind(route, head->body_kind) ? head->body_kind : BODY_JSON;
    if (head->length == 0 && !head->chunked) {
        return true;
    }
    if (head->length > upload->limit) {
        return refuse_size(upload, error);
    }
    if (!check_kind(head->body_kind, route, error) ||
        !budget_has_room(budget, head->length, error)) {
        return false;
    }
    if (head->body_kind == BODY_FORM) {
        upload->splitter =
            MHD_create_post_processor(connection, SPLITTER_BYTES, add_to_part, upload);
        if (upload->splitter == NULL) {
            return FAIL(error, ERROR_UNREADABLE, "Content-Type: the form needs a boundary");
        }
    }
    /* Pages cost nothing until they are written, and this way the buffer never moves. */
    buffer_reserve(&upload->bytes, head->length);
    return buffer_ok(&upload->bytes, error);
}

bool upload_add(Upload *upload, Text piece, Error *error) {
    upload->received += piece.size;
    if (upload->received > upload->limit) {
        return refuse_size(upload, error);
    }
    if (!share_grow(&upload->share, upload->received, error)) {
        return false;
    }
    if (upload->splitter == NULL) {
        buffer_add(&upload->bytes, piece.data, piece.size);
        return buffer_ok(&upload->bytes, error);
    }
    Error cause = {ERROR_NONE};
    upload->error = &cause;
    const bool split = MHD_post_process(upload->splitter, piece.data, piece.size) == MHD_YES;
    upload->error = NULL;
    if (cause.kind != ERROR_NONE) {
        *error = cause;
        return false;
    }
    return split || refuse_form(error);
}

static bool close_splitter(Upload *upload) {
    struct MHD_PostProcessor *const splitter = upload->splitter;
    upload->splitter = NULL;
    return splitter == NULL || MHD_destroy_post_processor(splitter) == MHD_YES;
}

bool upload_finish(Upload *upload, Request *request, Error *error) {
    request->body_kind = upload->kind;
    if (upload->splitter == NULL) {
        request->body = buffer_text(&upload->bytes);
        return true;
    }
    /* The splitter takes a body in which it never met the boundary for an empty form. */
    if (!close_splitter(upload) || upload->place_count == 0) {
        return refuse_form(error);
    }
    upload->parts = memory_new(upload->place_count, sizeof *upload->parts, error);
    if (upload->parts == NULL) {
        return false;
    }
    const char *const bytes = upload->bytes.data;
    for (size_t index = 0; index < upload->place_count; index++) {
        const PartPlace *const place = &upload->places[index];
        upload->parts[index] =
            (FormPart){bytes + place->name, {bytes + place->content, place->size}};
    }
    request->form = (Form){upload->parts, upload->place_count};
    return true;
}

void upload_free(Upload *upload) {
    close_splitter(upload);
    buffer_free(&upload->bytes);
    free(upload->places);
    free(upload->parts);
    share_release(&upload->share);
    *upload = (Upload){0};
}
