#include "client/http/json_ids.h"

#include "common/table/cells/encoding.h"

bool json_put_given_id(JsonWriter *json, const char *key, const char *id, Error *error) {
    if (id == NULL) {
        return true;
    }
    if (!id_check(text_of(id), error)) {
        return FAIL_AT(error, "\"%.64s\"", id);
    }
    json_put_string(json, key, id);
    return true;
}

bool json_put_given_ids(JsonWriter *json, const char *key, const char *const *ids, size_t count,
                        Error *error) {
    bool ok = true;
    json_begin_array(json, key);
    for (size_t i = 0; ok && i < count; i++) {
        ok = json_put_given_id(json, NULL, ids[i], error);
    }
    json_end_array(json);
    return ok;
}

void json_put_id_table(JsonWriter *json, const char *key, const IdTable *ids) {
    json_begin_array(json, key);
    for (uint32_t i = 0; i < ids->count; i++) {
        json_put_text(json, NULL, ids_get(ids, i));
    }
    json_end_array(json);
}

bool json_put_given_answer(JsonWriter *json, const char *answer, Error *error) {
    if (answer == NULL) {
        return true;
    }
    json_put_string(json, "answer", answer);
    return encoding_check(text_of(answer), error) || FAIL_AT(error, "--answer");
}
