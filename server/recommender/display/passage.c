#include "server/recommender/display/passage.h"

#include <string.h>

Passage passage_begin(JsonWriter *json, const char *key) {
    json_begin_array(json, key);
    return (Passage){.json = json};
}

static void write_parts(JsonWriter *json, const char *rest) {
    static const char MARKS[] = "\376\377";
    while (*rest != '\0') {
        const bool is_marked = strchr(MARKS, *rest) != NULL;
        const Text part = {rest + is_marked, strcspn(rest + is_marked, MARKS)};
        if (is_marked) {
            json_begin_object(json, NULL);
            json_put_text(json, *rest == *ARM_PART ? "arm" : "figure", part);
            json_end_object(json);
        } else {
            json_put_text(json, NULL, part);
        }
        rest = part.data + part.size + is_marked;
    }
}

void passage_break(Passage *passage) {
    JsonWriter *const json = passage->json;
    if (passage->paragraph.failed) {
        json->out->failed = true;
    } else if (passage->paragraph.size > 0) {
        json_begin_array(json, NULL);
        write_parts(json, passage->paragraph.data);
        json_end_array(json);
    }
    buffer_truncate(&passage->paragraph, 0);
}

void passage_end(Passage *passage) {
    passage_break(passage);
    json_end_array(passage->json);
    buffer_free(&passage->paragraph);
}
