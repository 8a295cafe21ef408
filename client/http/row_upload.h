/* Sends any number of rows as JSON arrays, each well within what one request may hold.
 *
 *     RowUpload upload = {remote, {"PUT", name, .path = "/gold"}, .error = error};
 *     while (... && row_upload_next(&upload)) {
 *         json_put_tree(&upload.json, NULL, row);
 *     }
 *     return row_upload_finish(&upload);
 */
#ifndef BLINDPICK_CLIENT_HTTP_ROW_UPLOAD_H
#define BLINDPICK_CLIENT_HTTP_ROW_UPLOAD_H

#include "client/http/remote.h"
#include "common/json/json_write.h"

typedef struct {
    Remote *remote;
    RemoteCall call;
    Error *error;
    JsonWriter json;
    /* private */
    Buffer body;
    bool has_failed;
} RowUpload;

/* Readies `json` for one more row. False once a request has failed. */
bool row_upload_next(RowUpload *upload);

/* Sends the rest, and releases the upload. False if any request failed. */
bool row_upload_finish(RowUpload *upload);

#endif
