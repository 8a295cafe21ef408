#include "client/http/row_upload.h"

#include "common/base/limits.h"

/* So few bytes also hold fewer rows than a request may have. */
#define BATCH_BYTES (8 * MEBIBYTE)

static void flush(RowUpload *upload) {
    if (!upload->has_failed && (upload->body.size > 0 || upload->body.failed)) {
        json_end_array(&upload->json);
        upload->call.body = buffer_text(&upload->body);
        upload->has_failed = !buffer_ok(&upload->body, upload->error) ||
                             !remote_call(upload->remote, &upload->call, upload->error);
    }
    buffer_truncate(&upload->body, 0);
}

bool row_upload_next(RowUpload *upload) {
    if (upload->body.size >= BATCH_BYTES) {
        flush(upload);
    }
    if (upload->body.size == 0) {
        upload->json = json_writer(&upload->body);
        json_begin_array(&upload->json, NULL);
    }
    return !upload->has_failed;
}

bool row_upload_finish(RowUpload *upload) {
    flush(upload);
    buffer_free(&upload->body);
    return !upload->has_failed;
}
