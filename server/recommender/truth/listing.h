/* A list of tasks with an answer each, as a page of JSON or as CSV. */
#ifndef BLINDPICK_TRUTH_LISTING_H
#define BLINDPICK_TRUTH_LISTING_H

#include "common/base/answers/answer_set.h"
#include "common/base/limits.h"
#include "common/json/fields.h"
#include "common/json/json_write.h"
#include "server/http/route.h"
#include "server/recommender/feedback/feedback_csv.h"

/* Start from {0}. */
typedef struct {
    uint64_t after; /* a cursor: so many rows are passed over */
    uint64_t limit;
    /* private */
    unsigned format;
    bool has_format;
    Dialect dialect;
    bool has_mark;
    CsvStyle style;
    JsonWriter json;
    size_t written;
} TaskListing;

extern const char *const LISTING_FORMATS[];

/* To be listed among a route's own fields. */
// clang-format off
#define LISTING_FIELDS(listing)                                                                    \
    {.name = "format", .choice = &(listing).format, .choices = LISTING_FORMATS,                    \
     .given = &(listing).has_format},                                                              \
    {.name = "after", .count = &(listing).after},                                                  \
    {.name = "limit", .count = &(listing).limit, .least = 1, .most = LIMIT_FEEDBACK_PER_REQUEST},  \
    {.name = "separator", .string = &(listing).dialect.separator},                                 \
    {.name = "decimal", .string = &(listing).dialect.decimal},                                     \
    {.name = "bom", .flag = &(listing).has_mark}
// clang-format on

/* Once the fields are read: settles the format, and tells the reply. `file_name` is static. */
bool listing_prepare(TaskListing *listing, const Request *request, const char *file_name,
                     Reply *reply, Error *error);

static inline bool listing_is_csv(const TaskListing *listing) {
    return listing->format == 1;
}

/* `member` holds the rows in JSON. With `has_chances`, a row also has a probability and a check. */
void listing_begin(TaskListing *listing, Buffer *out, const char *member, bool has_chances);

/* False once the page has no room for another row. */
bool listing_has_room(const TaskListing *listing);

/* `probability` is NaN in a listing without chances. */
void listing_add(TaskListing *listing, Text task, Spelling answer, double probability,
                 bool is_checked);

/* `next` is the cursor of the following page, or 0 where none follows. */
bool listing_end(TaskListing *listing, uint64_t next, Error *error);

#endif
