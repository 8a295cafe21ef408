/* PUT of an experiment. */
#include "common/base/memory.h"
#include "common/json/fields.h"
#include "server/daemon/compute.h"
#include "server/sampler/experiments/first_entries.h"
#include "server/sampler/experiments/wild_warnings.h"
#include "server/sampler/handlers.h"

typedef struct {
    const Request *request;
    Reply *reply;
    ExperimentInput input;
    ReadReport report; /* it outlasts the input */
    Digest digest;
    Change *change;
} Creation;

static Digest digest_ids(Digest digest, const IdTable *ids) {
    for (uint32_t index = 0; index < ids->count; index++) {
        const Text id = ids_get(ids, index);
        digest = digest_add(digest, id.data, id.size);
    }
    return digest;
}

static Digest digest_input(const ExperimentInput *input) {
    const size_t arms = input->arms.count;
    const size_t cells = input->kernel == NULL ? 0 : arms * input->settings.dimension;
    const size_t means = input->prior_mean == NULL ? 0 : arms;
    Digest digest = digest_ids(0, &input->arms);
    digest = digest_add(digest, input->kernel, cells * sizeof(double));
    digest = digest_add(digest, input->prior_mean, means * sizeof(double));
    /* Even nothing changes a digest, and those that release 0.1.0 stored must stay as they are. */
    const double *const amounts[] = {input->prices, input->max_pulls};
    for (size_t index = 0; index < COUNT_OF(amounts); index++) {
        digest = amounts[index] == NULL ? digest
                                        : digest_add(digest, amounts[index], arms * sizeof(double));
    }
    if (input->groups.of_task != NULL) {
        digest = digest_add(digest, input->groups.of_task,
                            input->history.task_count * sizeof *input->groups.of_task);
    }
    digest = digest_ids(digest, &input->history_tasks);
    return digest_add(digest, input->history.scores, input->history.score_count * sizeof(Score));
}

static bool check_same_input(const Creation *creation, const SamplerState *experiment,
                             Error *error) {
    const Settings *const stored = &experiment->schedule.log.settings;
    Settings asked = creation->input.settings;
    asked.prior = stored->prior;
    asked.seed = creation->input.has_seed ? asked.seed : stored->seed;
    const bool same_arms = creation->digest == experiment->input;
    return (same_arms && settings_equal(&asked, stored)) ||
           FAIL(error, ERROR_EXPERIMENT_EXISTS,
                "experiment '%s' already exists, with %s; delete it or choose another name",
                creation->request->name,
                same_arms ? "other settings"
                          : "other arms, kernel, history, groups, prior_mean, price or max_pulls");
}

static bool fit_and_plan(void *context, Error *error) {
    Creation *const creation = context;
    SamplerState *const experiment = creation->change->state;
    const bool ok =
        publish_first_entries(&creation->input, creation->digest, creation->change, error);
    /* The log has its own copy by now, and planning needs the room. */
    experiment_input_free(&creation->input);
    return ok && scheduler_prepare(experiment->scheduler, &experiment->schedule.log, error);
}

static bool create(void *context, Change *change, Error *error) {
    Creation *const creation = context;
    creation->change = change;
    creation->reply->status = change->exists ? 200 : 201;
    return (change->exists ? check_same_input(creation, change->state, error)
                           : compute_run(fit_and_plan, creation, error)) &&
           experiment_describe(change->state, creation->request->name, &creation->report,
                               &creation->reply->body, error);
}

static bool read_input(void *context, Error *error) {
    Creation *const creation = context;
    const Request *const request = creation->request;
    if (!(request->body_kind == BODY_FORM
              ? experiment_input_from_form(&request->form, &creation->input, error)
              : experiment_input_from_json(request->body, &creation->input, error)) ||
        !warn_of_wild_scores(&creation->input, error)) {
        return false;
    }
    creation->report = creation->input.report;
    creation->input.report = (ReadReport){0};
    creation->digest = digest_input(&creation->input);
    return true;
}

static bool check_stored(void *context, void *state, Error *error) {
    return check_same_input(context, state, error);
}

static bool rehearse(Store *store, Creation *creation, Error *error) {
    const bool exists = store_read(store, creation->request->name, check_stored, creation, error);
    if (!exists && error->kind != ERROR_NOT_FOUND) {
        return false;
    }
    JsonWriter json = json_writer(&creation->reply->body);
    json_begin_object(&json, NULL);
    json_put_flag(&json, "dry_run", true);
    json_put_string(&json, "name", creation->request->name);
    json_put_flag(&json, "exists", exists);
    json_put_count(&json, "arms", creation->input.arms.count);
    json_put_count(&json, "dimension", creation->input.settings.dimension);
    read_report_write(&creation->report, &json);
    json_end_object(&json);
    return buffer_ok(json.out, error);
}

bool handle_create(void *store, const Request *request, Reply *reply, Error *error) {
    Creation creation = {.request = request, .reply = reply};
    bool dry_run = false;
    const bool ok =
        fields_read_text(request->query, &(Field){"dry_run", .flag = &dry_run}, 1, error) &&
        compute_run(read_input, &creation, error) &&
        (dry_run || creation.input.dry_run
             ? rehearse(store, &creation, error)
             : store_write(store, request->name, MAY_CREATE, create, &creation, error));
    experiment_input_free(&creation.input);
    read_report_free(&creation.report);
    return ok;
}
