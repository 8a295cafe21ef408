/* /gold. Every row is judged before any is stored, and no message quotes a stored answer: the
 * poster may not read. */
#include "common/base/memory.h"
#include "common/json/json_read.h"
#include "common/table/answers/answer_file.h"
#include "common/table/answers/spelling.h"
#include "common/table/cells/encoding.h"
#include "common/table/cells/json_rows.h"
#include "server/daemon/compute.h"
#include "server/recommender/experiment.h"
#include "server/recommender/feedback/feedback_layout.h"
#include "server/recommender/handlers.h"
#include "server/recommender/truth/listing.h"

#include <math.h>

typedef struct {
    const Request *request;
    bool replaces;
    bool dry_run;
    const char *id; /* of the schedule that the rows are for, or NULL */
    TableOptions options;
    AnswerFile rows;
    uint32_t *labels; /* the experiment's, for those of `rows` */
    Buffer *out;
} GoldPosting;

static bool read_item(void *context, size_t index, json_t *item, Error *error) {
    AnswerFile *const rows = context;
    Id task = {0};
    json_t *answer = NULL;
    uint32_t label = 0;
    const Field fields[] = {{"task", .required = true, .id = &task},
                            {"answer", .required = true, .value = &answer}};
    return (fields_read(item, fields, COUNT_OF(fields), error) &&
            spelling_read_json(answer, &rows->labels, &label, error) &&
            answer_file_set_gold(rows, task.text, label, error)) ||
           FAIL_AT(error, "row %zu", index + 1);
}

/* One object, an array, or what GET gave. */
static bool read_json(Text body, AnswerFile *rows, Error *error) {
    if (json_text_is_array(body)) {
        return json_read_items(body, read_item, rows, error);
    }
    LargeMember listed = {.name = "gold"};
    json_t *object = NULL;
    json_t *next = NULL;
    const bool ok = json_read_object(body, &listed, 1, &object, error) &&
                    (listed.text.data == NULL
                         ? read_item(rows, 0, object, error)
                         : fields_read(object, &(Field){"next", .value = &next}, 1, error) &&
                               json_read_items(listed.text, read_item, rows, error));
    json_decref(object);
    return ok;
}

static bool read_rows(void *context, Error *error) {
    GoldPosting *const posting = context;
    const Text body = posting->request->body;
    const bool is_table = posting->request->body_kind == BODY_CSV ||
                          table_options_given(&posting->options) ||
                          (body.size > 0 && json_rows_are_lines(encoding_skip_mark(body)));
    if (!(is_table ? answer_file_add_gold(&posting->rows, body, &posting->options, error)
                   : read_json(body, &posting->rows, error))) {
        return false;
    }
    posting->labels = memory_new(posting->rows.labels.count, sizeof *posting->labels, error);
    return posting->labels != NULL;
}

static bool is_repeat(const GoldPosting *posting, const GoldItem *stored, uint32_t index) {
    return stored != NULL && !(stored->retracted && posting->replaces) &&
           stored->label == posting->labels[posting->rows.gold.items[index].label];
}

static bool judge_rows(const GoldPosting *posting, const Gold *gold, size_t *accepted,
                       Error *error) {
    const IdTable *const tasks = &posting->rows.gold.tasks;
    size_t total = gold->tasks.count;
    for (uint32_t index = 0; index < tasks->count; index++) {
        const GoldItem *const stored = gold_find(gold, ids_get(tasks, index));
        const bool repeats = is_repeat(posting, stored, index);
        if (stored != NULL && !repeats && !posting->replaces) {
            return FAIL(error, ERROR_REWARD_CONFLICT, "task '%s' %s", ids_get(tasks, index).data,
                        stored->retracted ? "had its right answer retracted"
                                          : "already has another right answer");
        }
        total += !repeats && (stored == NULL || stored->retracted);
        *accepted += !repeats;
    }
    for (size_t index = 0; total > LIMIT_GOLD && index < gold->tasks.count; index++) {
        total -= gold->items[index].retracted;
    }
    return total <= LIMIT_GOLD ||
           FAIL(error, ERROR_OVER_LIMIT, "at most %zu tasks have gold", LIMIT_GOLD);
}

static bool write_receipt(const GoldPosting *posting, size_t accepted, Error *error) {
    const AnswerFile *const rows = &posting->rows;
    JsonWriter json = json_writer(posting->out);
    json_begin_object(&json, NULL);
    json_put_count(&json, "accepted", accepted);
    json_put_count(&json, "duplicates", rows->gold.tasks.count - accepted + rows->repeats);
    if (rows->skipped > 0) {
        json_put_count(&json, "skipped", rows->skipped);
    }
    if (posting->dry_run) {
        json_put_flag(&json, "dry_run", true);
    }
    json_end_object(&json);
    return buffer_ok(posting->out, error);
}

static bool store_rows(const GoldPosting *posting, const Gold *gold, Change *change, Error *error) {
    const Gold *const given = &posting->rows.gold;
    bool ok = experiment_add_answers(&posting->rows.labels, change, error);
    for (uint32_t index = 0; ok && index < given->tasks.count; index++) {
        const Text task = ids_get(&given->tasks, index);
        ok = is_repeat(posting, gold_find(gold, task), index) ||
             experiment_set_gold(task, posting->labels[given->items[index].label], change, error);
    }
    return ok;
}

static bool take_rows(void *context, Change *change, Error *error) {
    const GoldPosting *const posting = context;
    const RecommenderState *const experiment = change->state;
    const Gold *const gold = evidence_gold(experiment->evidence);
    size_t accepted = 0;
    return change_expect_id(change, posting->id, error) &&
           answer_set_foresee(experiment_answers(experiment), &posting->rows.labels,
                              posting->labels, error) &&
           judge_rows(posting, gold, &accepted, error) && write_receipt(posting, accepted, error) &&
           (posting->dry_run || store_rows(posting, gold, change, error));
}

static bool post(Store *store, GoldPosting *posting, Error *error) {
    const Request *const request = posting->request;
    TableOptions *const options = &posting->options;
    bool hold = false;
    json_t *where = NULL;
    const Field fields[] = {
        {"dry_run", .flag = &posting->dry_run},
        {"id", .string = &posting->id},
        {"hold", .flag = &hold},
        {"task_column", .string = &options->task_column},
        {"gold_column", .string = &options->gold_column},
        {"answer_column", .string = &options->answer_column},
        {"tool", .string = &options->tool},
        {"where", .value = &where},
        {"separator", .string = &options->dialect.separator},
    };
    const bool is_heavy = request->body.size > MEBIBYTE;
    const bool ok =
        fields_read_text(request->query, fields, COUNT_OF(fields), error) &&
        feedback_read_list("where", where, options, error) &&
        (is_heavy ? compute_run(read_rows, posting, error) : read_rows(posting, error)) &&
        store_write(store, request->name, hold ? MAY_CREATE : MUST_EXIST, take_rows, posting,
                    error);
    if (!ok && !hold && error->kind == ERROR_NOT_FOUND) {
        error_advise(error, "; the option {hold} keeps gold until its schedule arrives");
    }
    answer_file_free(&posting->rows);
    free(posting->labels);
    return ok;
}

bool handle_gold(void *store, const Request *request, Reply *reply, Error *error) {
    return post(store, &(GoldPosting){request, .out = &reply->body}, error);
}

bool handle_gold_replaced(void *store, const Request *request, Reply *reply, Error *error) {
    return post(store, &(GoldPosting){request, .replaces = true, .out = &reply->body}, error);
}

typedef struct {
    const char *id;
    const char *task;
} GoldRetraction;

static bool retract(void *context, Change *change, Error *error) {
    const GoldRetraction *const wanted = context;
    const Gold *const gold = evidence_gold(((RecommenderState *)change->state)->evidence);
    const uint32_t index = ids_find(&gold->tasks, text_of(wanted->task));
    return change_expect_id(change, wanted->id, error) &&
           (index != NO_INDEX || FAIL(error, ERROR_NOT_FOUND, "that task has no right answer")) &&
           (gold->items[index].retracted || experiment_retract_gold(index, change, error));
}

bool handle_gold_retracted(void *store, const Request *request, Reply *reply, Error *error) {
    GoldRetraction wanted = {0};
    const Field fields[] = {{"task", .required = true, .string = &wanted.task},
                            {"id", .string = &wanted.id}};
    reply->status = 204;
    return fields_read_text(request->query, fields, COUNT_OF(fields), error) &&
           store_write(store, request->name, MUST_EXIST, retract, &wanted, error);
}

typedef struct {
    TaskListing listing;
    Buffer *out;
} GoldExport;

static bool list_gold(void *context, void *state, Error *error) {
    TaskListing *const listing = &((GoldExport *)context)->listing;
    const RecommenderState *const experiment = state;
    const Gold *const gold = evidence_gold(experiment->evidence);
    uint64_t at = listing->after;
    listing_begin(listing, ((GoldExport *)context)->out, "gold", false);
    for (; at < gold->tasks.count && (gold->items[at].retracted || listing_has_room(listing));
         at++) {
        if (!gold->items[at].retracted) {
            listing_add(listing, ids_get(&gold->tasks, (uint32_t)at),
                        answer_set_get(experiment_answers(experiment), gold->items[at].label), NAN,
                        true);
        }
    }
    return listing_end(listing, at < gold->tasks.count ? at : 0, error);
}

bool handle_gold_export(void *store, const Request *request, Reply *reply, Error *error) {
    GoldExport export = {.out = &reply->body};
    const Field fields[] = {LISTING_FIELDS(export.listing)};
    return fields_read_text(request->query, fields, COUNT_OF(fields), error) &&
           listing_prepare(&export.listing, request, "gold.csv", reply, error) &&
           store_read(store, request->name, list_gold, &export, error);
}
