#include "common/base/array.h"
#include "common/base/limits.h"
#include "common/base/memory.h"
#include "common/documents/entry_line.h"
#include "common/documents/schedule_document.h"
#include "common/documents/settings_json.h"
#include "common/json/json_read.h"

#include <inttypes.h>

typedef struct {
    uint64_t revision;
    unsigned kind;
    uint64_t round;
    Id arm;
    Id task;
    json_t *rows[ENTRY_ROW_COUNT];
    double price;
    uint64_t max_pulls;
    ExperimentBudget budget;
    json_t *request;
} EntryFields;

typedef struct {
    SchedulePage *page;
    ScheduleLog shape; /* empty: it only gives the widths of rows */
    const char *type_names[ENTRY_KIND_COUNT + 1];
} PageReader;

/* Declares the fields of that kind, and returns how many. */
static size_t declare_fields(const PageReader *reader, EntryKind kind, EntryFields *entry,
                             Field *fields) {
    const ScheduleLog *const shape = &reader->shape;
    const EntryType *const type = &ENTRY_TYPES[kind];
    size_t count = 0;
    if (type->arm != MENTION_NONE) {
        fields[count++] = (Field){"arm", .required = true, .id = &entry->arm};
    }
    if (type->round != MENTION_NONE) {
        fields[count++] = (Field){"round", .required = true, .count = &entry->round, .least = 1,
                                  .most = LIMIT_ROUNDS};
    }
    if (type->has_task) {
        fields[count++] = (Field){"task", .id = &entry->task};
    }
    for (EntryRow row = 0; row < ENTRY_ROW_COUNT; row++) {
        if (entry_row_width(&shape->settings, kind, row) > 0) {
            Field *const field = &fields[count++];
            *field = (Field){ENTRY_ROW_TYPES[row].name, .required = true};
            *(row == ENTRY_ROW_PRIOR ? &field->value : &field->array) = &entry->rows[row];
        }
    }
    if (entry_has_price(&shape->settings, kind)) {
        fields[count++] = (Field){"price", .required = true, .number = &entry->price};
    }
    if (entry_has_max_pulls(&shape->settings, kind)) {
        fields[count++] =
            (Field){"max_pulls", .count = &entry->max_pulls, .least = 1, .most = LIMIT_ROUNDS};
    }
    if (type->has_budget) {
        fields[count++] = (Field){"max_rounds", .count = &entry->budget.max_rounds, .least = 1};
        fields[count++] = (Field){"max_spend", .number = &entry->budget.max_spend};
    }
    if (type->round == MENTION_NEW && reader->page->format >= 2) {
        fields[count++] = (Field){"request", .value = &entry->request};
    }
    return count;
}

/* Each type of entry takes its own fields and no others. */
static bool read_entry_fields(const PageReader *reader, const json_t *item, EntryFields *entry,
                              Error *error) {
    Field fields[10 + ENTRY_ROW_COUNT]; /* one for each member of EntryFields */
    size_t count = 0;
    fields[count++] =
        (Field){"type", .required = true, .choice = &entry->kind, .choices = reader->type_names};
    fields[count++] = (Field){"revision", .required = true, .count = &entry->revision, .least = 1};
    const char *const name = json_string_value(json_object_get(item, "type"));
    for (EntryKind kind = 0; name != NULL && kind < ENTRY_KIND_COUNT; kind++) {
        if (strcmp(name, ENTRY_TYPES[kind].name) == 0) {
            count += declare_fields(reader, kind, entry, fields + count);
            break;
        }
    }
    return fields_read(item, fields, count, error);
}

static IdOnPage keep_id(SchedulePage *page, Text id) {
    const IdOnPage kept = {(uint32_t)page->ids.size, (uint32_t)id.size};
    if (id.size > 0) {
        buffer_add(&page->ids, id.data, id.size);
    }
    return kept;
}

static Text id_on(const SchedulePage *page, IdOnPage id) {
    return id.size == 0 ? text_of(NULL) : (Text){page->ids.data + id.start, id.size};
}

static bool keep_rows(PageReader *reader, EntryKind kind, const EntryFields *fields, Error *error) {
    SchedulePage *const page = reader->page;
    const size_t end = page->value_count + entry_value_count(&reader->shape.settings, kind);
    bool ok = ARRAY_RESERVE(page->values, page->value_capacity, end, error);
    for (EntryRow row = 0; ok && row < ENTRY_ROW_COUNT; row++) {
        const size_t width = entry_row_width(&reader->shape.settings, kind, row);
        ok = width == 0 ||
             (row == ENTRY_ROW_PRIOR ? prior_row_read : value_read_row)(
                 fields->rows[row], page->values + page->value_count, width, error) ||
             FAIL_AT(error, "%s", ENTRY_ROW_TYPES[row].name);
        page->value_count += width;
    }
    return ok;
}

static bool keep_request(SchedulePage *page, const json_t *object, uint32_t *index, Error *error) {
    *index = NO_INDEX;
    if (object == NULL) {
        return true;
    }
    if (!ARRAY_RESERVE(page->requests, page->request_capacity, page->request_count + 1, error)) {
        return false;
    }
    *index = (uint32_t)page->request_count++;
    RequestOnPage *const kept = &page->requests[*index];
    kept->first_change = page->changes.count;
    return request_read(object, &kept->request, &page->changes, error) || FAIL_AT(error, "request");
}

static bool add_entry(SchedulePage *page, uint64_t revision, const PageEntry *entry, Error *error) {
    const size_t index = page->entry_count;
    if (index == 0) {
        page->after = revision - 1;
    } else if (revision != page->after + index + 1) {
        return FAIL(error, ERROR_SCHEDULE_GAP, "revision %" PRIu64 " follows revision %" PRIu64,
                    revision, page->after + index);
    }
    if (!ARRAY_RESERVE(page->entries, page->entry_capacity, index + 1, error)) {
        return false;
    }
    page->entries[page->entry_count++] = *entry;
    return buffer_ok(&page->ids, error);
}

static bool keep_entry(PageReader *reader, const json_t *item, Error *error) {
    SchedulePage *const page = reader->page;
    EntryFields fields = {0};
    if (!read_entry_fields(reader, item, &fields, error)) {
        return false;
    }
    PageEntry entry = {.kind = (EntryKind)fields.kind,
                       .round = (uint32_t)fields.round,
                       .arm = keep_id(page, fields.arm.text),
                       .task = keep_id(page, fields.task.text),
                       .max_pulls = (uint32_t)fields.max_pulls,
                       .price = fields.price,
                       .budget = fields.budget,
                       .first_value = page->value_count};
    return keep_request(page, fields.request, &entry.request, error) &&
           add_entry(page, fields.revision, &entry, error) &&
           keep_rows(reader, entry.kind, &fields, error);
}

static bool visit_entry(void *reader, size_t index, json_t *item, Error *error) {
    return keep_entry(reader, item, error) || FAIL_AT(error, "entries[%zu]", index);
}

static bool keep_line(PageReader *reader, Text line, Error *error) {
    SchedulePage *const page = reader->page;
    if (!ARRAY_RESERVE(page->values, page->value_capacity, page->value_count + ENTRY_MOST_VALUES,
                       error)) {
        return false;
    }
    EntryLine plain;
    if (entry_line_read(line, &reader->shape, &plain, page->values + page->value_count)) {
        const PageEntry entry = {.kind = plain.kind,
                                 .round = (uint32_t)plain.round,
                                 .arm = keep_id(page, plain.arm),
                                 .task = keep_id(page, plain.task),
                                 .request = NO_INDEX,
                                 .first_value = page->value_count};
        page->value_count += entry_value_count(&reader->shape.settings, plain.kind);
        return add_entry(page, plain.revision, &entry, error);
    }
    json_t *item = NULL;
    const bool ok = line.size > 0 && line.data[0] == '{' && json_read(line, &item, error) &&
                    keep_entry(reader, item, error);
    json_decref(item);
    return ok;
}

/* For an array with an entry a line, as the sampler writes it. Where that is not so, or anything is
 * wrong, it keeps nothing, and the error is not worth showing. */
static bool keep_lines(PageReader *reader, Text array, Error *error) {
    bool ok = array.size > 2 && memcmp(array.data, "[\n", 2) == 0;
    const char *const last = array.data + array.size - 1;
    for (const char *at = array.data + 2; ok && at <= last;) {
        const char *const line_break = memchr(at, '\n', (size_t)(last - at));
        const char *const mark = line_break == NULL ? last : line_break - 1;
        ok = mark > at && *mark == (mark == last ? ']' : ',') &&
             keep_line(reader, (Text){at, (size_t)(mark - at)}, error);
        at = mark == last ? last + 1 : mark + 2;
    }
    if (!ok) {
        SchedulePage *const page = reader->page;
        page->entry_count = page->value_count = page->request_count = page->changes.count = 0;
        buffer_truncate(&page->ids, 0);
    }
    return ok;
}

typedef struct {
    MeanKernel *mean;
    size_t dimension;
    size_t count_capacity;
    size_t row_capacity;
} MeanReader;

static bool visit_mean_row(void *context, size_t arm, json_t *item, Error *error) {
    MeanReader *const reader = context;
    MeanKernel *const mean = reader->mean;
    const size_t cells = (arm + 1) * reader->dimension;
    if (cells > LIMIT_ROUND_KERNEL_CELLS) {
        return FAIL(error, ERROR_OVER_LIMIT, "it has over %zu cells", LIMIT_ROUND_KERNEL_CELLS);
    }
    json_int_t count = -1;
    json_t *row = NULL;
    if (json_unpack(item, "[Io!]", &count, &row) != 0 || count < 0 || count > UINT32_MAX) {
        return FAIL(error, ERROR_INVALID, "arms[%zu] must be [count, row]", arm);
    }
    if (!ARRAY_RESERVE(mean->counts, reader->count_capacity, arm + 1, error) ||
        !ARRAY_RESERVE(mean->rows, reader->row_capacity, cells, error)) {
        return false;
    }
    mean->counts[mean->arm_count++] = (uint32_t)count;
    return value_read_row(row, mean->rows + arm * reader->dimension, reader->dimension, error) ||
           FAIL_AT(error, "arms[%zu]", arm);
}

static bool read_mean_kernel(Text text, uint64_t revision, SchedulePage *page, Error *error) {
    if (page->settings.kernel != KERNEL_PER_ROUND) {
        return FAIL(error, ERROR_INVALID, "only an experiment with a kernel every round has one");
    }
    LargeMember arms = {.name = "arms"};
    json_t *object = NULL;
    const Field field = {"revision", .required = true, .count = &page->mean_kernel.revision,
                         .least = 1, .most = revision};
    MeanReader reader = {.mean = &page->mean_kernel, .dimension = page->settings.dimension};
    const bool ok = json_read_object(text, &arms, 1, &object, error) &&
                    fields_read(object, &field, 1, error) &&
                    (arms.text.data != NULL || FAIL(error, ERROR_INVALID, "'arms' is missing")) &&
                    json_read_items(arms.text, visit_mean_row, &reader, error);
    json_decref(object);
    return ok;
}

/* Before any other field: a later format may have fields that this release would refuse by name. */
static bool check_format(const json_t *object, Error *error) {
    const json_t *const format = json_object_get(object, "format");
    if (!json_is_integer(format)) {
        return FAIL(error, ERROR_INVALID,
                    "this is no schedule document, since it has no 'format' number; send what the "
                    "sampler's schedule route replied");
    }
    return (json_integer_value(format) >= 1 && json_integer_value(format) <= SCHEDULE_FORMAT) ||
           FAIL(error, ERROR_UNSUPPORTED,
                "the document has format %lld, and this release reads formats 1 to %d",
                json_integer_value(format), SCHEDULE_FORMAT);
}

static bool read_header(const json_t *object, SchedulePage *page, uint64_t *revision,
                        Error *error) {
    uint64_t format = 0;
    const char *id = "";
    json_t *settings = NULL;
    const Field fields[] = {
        {"format", .count = &format},
        {"id", .required = true, .string = &id},
        {"revision", .required = true, .count = revision, .least = 1},
        {"more", .required = true, .flag = &page->more},
        {"settings", .required = true, .value = &settings},
    };
    if (!check_format(object, error) || !fields_read(object, fields, COUNT_OF(fields), error)) {
        return false;
    }
    if (id[0] == '\0' || strlen(id) > SCHEDULE_ID_DIGITS) {
        return FAIL(error, ERROR_INVALID, "'id' must have 1 to %d bytes", SCHEDULE_ID_DIGITS);
    }
    memcpy(page->id, id, strlen(id) + 1);
    page->format = (unsigned)format;
    return settings_read_published(settings, page->format, &page->settings, error) ||
           FAIL_AT(error, "settings");
}

static bool read_entries(Text text, uint64_t revision, SchedulePage *page, Error *error) {
    if (text.data == NULL || !json_text_is_array(text)) {
        return FAIL(error, ERROR_INVALID, "'entries' must be an array");
    }
    page->after = revision;
    PageReader reader = {page, .shape = log_start(&page->settings)};
    for (EntryKind kind = 0; kind < ENTRY_KIND_COUNT; kind++) {
        reader.type_names[kind] = ENTRY_TYPES[kind].name;
    }
    /* One spare value, so that there is an array to point into even where no entry has a row. */
    return ARRAY_RESERVE(page->values, page->value_capacity, 1, error) &&
           (keep_lines(&reader, text, &(Error){0}) ||
            json_read_items(text, visit_entry, &reader, error)) &&
           (page->after + page->entry_count == revision ||
            FAIL(error, ERROR_SCHEDULE_GAP,
                 "the page claims revision %" PRIu64 ", but its entries end at %" PRIu64, revision,
                 page->after + page->entry_count));
}

bool schedule_read_page(Text text, SchedulePage *page, Error *error) {
    *page = (SchedulePage){0};
    LargeMember large[] = {{.name = "entries"}, {.name = "mean_kernel"}};
    json_t *object = NULL;
    uint64_t revision = 0;
    const bool ok =
        json_read_object(text, large, COUNT_OF(large), &object, error) &&
        read_header(object, page, &revision, error) &&
        read_entries(large[0].text, revision, page, error) &&
        (large[1].text.data == NULL || read_mean_kernel(large[1].text, revision, page, error) ||
         FAIL_AT(error, "mean_kernel"));
    json_decref(object);
    return ok;
}

void schedule_page_free(SchedulePage *page) {
    mean_kernel_free(&page->mean_kernel);
    free(page->entries);
    buffer_free(&page->ids);
    free(page->values);
    free(page->requests);
    free(page->changes.items);
    *page = (SchedulePage){0};
}

Entry schedule_page_entry(const SchedulePage *page, size_t index, const ScheduleLog *log) {
    const PageEntry *const kept = &page->entries[index];
    Entry entry = {.kind = kept->kind,
                   .round = kept->round,
                   .price = kept->price,
                   .budget = kept->budget,
                   .max_pulls = kept->max_pulls};
    if (kept->request != NO_INDEX) {
        const RequestOnPage *const request = &page->requests[kept->request];
        entry.request = request->request;
        if (entry.request.available.change_count > 0) {
            entry.request.available.changes = page->changes.items + request->first_change;
        }
    }
    entry_point_rows(&log->settings, &entry, page->values + kept->first_value);
    if (kept->arm.size > 0) {
        entry.arm = ids_find(&log->arm_ids, id_on(page, kept->arm));
    }
    entry.id = id_on(page, ENTRY_TYPES[kept->kind].arm == MENTION_NEW ? kept->arm : kept->task);
    return entry;
}
