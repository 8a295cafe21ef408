#include "server/recommender/truth/listing.h"

#include "common/table/answers/spelling.h"
#include "common/table/cells/csv_write.h"

#include <math.h>

enum {
    DEFAULT_LISTING_ROWS = 100000
};

const char *const LISTING_FORMATS[] = {"json", "csv", NULL};

bool listing_prepare(TaskListing *listing, const Request *request, const char *file_name,
                     Reply *reply, Error *error) {
    listing->format = listing->has_format ? listing->format : request->accepts_csv;
    if (listing_is_csv(listing)) {
        reply->content_type = "text/csv; charset=utf-8";
        reply->download_as = file_name;
        return feedback_csv_style(&listing->dialect, listing->has_mark, &listing->style, error);
    }
    listing->limit = listing->limit > 0 ? listing->limit : DEFAULT_LISTING_ROWS;
    return (listing->dialect.separator == NULL && listing->dialect.decimal == NULL &&
            !listing->has_mark) ||
           FAIL(error, ERROR_INVALID, "'separator', 'decimal' and 'bom' go with format=csv");
}

void listing_begin(TaskListing *listing, Buffer *out, const char *member, bool has_chances) {
    listing->json = json_writer(out);
    if (!listing_is_csv(listing)) {
        json_begin_object(&listing->json, NULL);
        json_begin_array(&listing->json, member);
        return;
    }
    const char separator = listing->style.separator;
    buffer_printf(out, "%stask%canswer", listing->has_mark ? "\xEF\xBB\xBF" : "", separator);
    if (has_chances) {
        buffer_printf(out, "%cprobability%cchecked", separator, separator);
    }
    buffer_add_string(out, "\n");
}

static bool is_overlong(const TaskListing *listing) {
    return listing->json.out->size >=
           (listing_is_csv(listing) ? LIMIT_LISTING_FILE_BYTES : LIMIT_PAGE_BYTES);
}

bool listing_has_room(const TaskListing *listing) {
    return (listing->limit == 0 || listing->written < listing->limit) && !is_overlong(listing);
}

static void add_line(const TaskListing *listing, Text task, Text answer, double probability,
                     bool is_checked) {
    Buffer *const out = listing->json.out;
    const char *const separator = &listing->style.separator;
    csv_write_text(out, task);
    buffer_add(out, separator, 1);
    csv_write_answer(out, answer);
    if (!isnan(probability)) {
        buffer_add(out, separator, 1);
        feedback_csv_number(out, &listing->style, probability);
        buffer_add(out, separator, 1);
        buffer_add_string(out, is_checked ? "true" : "false");
    }
    buffer_add(out, "\n", 1);
}

void listing_add(TaskListing *listing, Text task, Spelling answer, double probability,
                 bool is_checked) {
    JsonWriter *const json = &listing->json;
    /* More digits would claim more than the model knows. */
    probability = round(probability * 1e6) / 1e6;
    listing->written++;
    if (listing_is_csv(listing)) {
        add_line(listing, task, answer.text, probability, is_checked);
        return;
    }
    json_break_line(json);
    json_begin_object(json, NULL);
    json_put_text(json, "task", task);
    spelling_write(json, "answer", answer);
    if (!isnan(probability)) {
        json_put_rounded(json, "probability", probability);
        json_put_flag(json, "checked", is_checked);
    }
    json_end_object(json);
}

bool listing_end(TaskListing *listing, uint64_t next, Error *error) {
    JsonWriter *const json = &listing->json;
    if (!listing_is_csv(listing)) {
        json_end_array(json);
        json_put_exact(json, "next", next == 0 ? NAN : (double)next);
        json_end_object(json);
    } else if (next > 0 && is_overlong(listing)) { /* a file cannot say that it is cut short */
        return FAIL(error, ERROR_OVER_LIMIT,
                    "the file would pass %zu MiB; take it in parts, with 'limit' and 'after'",
                    LIMIT_LISTING_FILE_BYTES / MEBIBYTE);
    }
    return buffer_ok(json->out, error);
}
