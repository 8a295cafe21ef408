#include "client/http/gold_upload.h"

#include "common/base/limits.h"
#include "common/table/answers/spelling.h"

bool gold_upload(Remote *recommender, const char *experiment, const Gold *gold,
                 const AnswerSet *labels, Error *error) {
    Buffer body = {0};
    bool ok = true;
    for (uint32_t task = 0; ok && task < gold->tasks.count;) {
        buffer_truncate(&body, 0);
        JsonWriter json = json_writer(&body);
        json_begin_array(&json, NULL);
        for (; task < gold->tasks.count && body.size < LIMIT_PAGE_BYTES; task++) {
            json_begin_object(&json, NULL);
            json_put_text(&json, "task", ids_get(&gold->tasks, task));
            spelling_write(&json, "answer", answer_set_get(labels, gold->items[task].label));
            json_end_object(&json);
        }
        json_end_array(&json);
        const RemoteCall call = {"PUT", experiment, "/gold", .body = buffer_text(&body)};
        ok = buffer_ok(&body, error) && remote_call(recommender, &call, error);
    }
    buffer_free(&body);
    return ok;
}
