#include "server/http/request/upload.h"

#include "common/base/limits.h"

static bool refuse_size(const Upload *upload, Error *error) {
    return FAIL(error, ERROR_OVER_LIMIT, "the body is over this route's limit of %zu bytes",
                upload->limit);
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

bool upload_begin(Upload *upload, const Head *head, const Route *route, Budget *budget,
                  Error *error) {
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
        !budget_has_room(budget, head->length, error) ||
        (head->body_kind == BODY_FORM &&
         !multipart_boundary(head->content_type, &upload->boundary, error))) {
        return false;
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
    buffer_add(&upload->bytes, piece.data, piece.size);
    return buffer_ok(&upload->bytes, error);
}

bool upload_finish(Upload *upload, Request *request, Error *error) {
    request->body_kind = upload->kind;
    request->received = &upload->bytes;
    if (upload->boundary.data == NULL) {
        request->body = buffer_text(&upload->bytes);
        return true;
    }
    const bool ok = multipart_split(&upload->bytes, upload->boundary, &upload->form, error);
    request->form = (Form){upload->form.parts, upload->form.count};
    return ok;
}

void upload_free(Upload *upload) {
    buffer_free(&upload->bytes);
    free(upload->form.parts);
    share_release(&upload->share);
    *upload = (Upload){0};
}
