#include "client/http/gold_upload.h"

#include "client/http/row_upload.h"
#include "common/table/answers/spelling.h"

bool gold_upload(Remote *recommender, const char *experiment, const Gold *gold,
                 const AnswerSet *labels, Error *error) {
    RowUpload upload = {recommender, {"PUT", experiment, .path = "/gold"}, .error = error};
    JsonWriter *const json = &upload.json;
    for (uint32_t task = 0; task < gold->tasks.count && row_upload_next(&upload); task++) {
        json_begin_object(json, NULL);
        json_put_text(json, "task", ids_get(&gold->tasks, task));
        spelling_write(json, "answer", answer_set_get(labels, gold->items[task].label));
        json_end_object(json);
    }
    return row_upload_finish(&upload);
}
