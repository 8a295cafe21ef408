#include "server/sampler/experiments/arm_upload.h"

#include "common/base/memory.h"
#include "common/design/history/taming.h"
#include "common/json/fields.h"
#include "server/daemon/compute.h"

static void warn_of_tasks(ExperimentInput *input, const WildScores *wild) {
    Error warning;
    error_set(&warning, ERROR_INVALID,
              "'history': task '%s' is far out of line with the others, as if in other units, so "
              "the fit brings it to their scale",
              ids_get(&input->history_tasks, wild->first_task).data);
    if (wild->task_count > 1) {
        error_append(&warning, ". Other such tasks: %zu", wild->task_count - 1);
    }
    read_report_warn(&input->report, warning.detail);
}

static void warn_of_cells(ExperimentInput *input, const WildScores *wild) {
    const Score *const cell = &wild->furthest;
    Error warning;
    error_set(&warning, ERROR_INVALID,
              "'history': the score %.6g of arm '%s' on task '%s' lies far beyond all the rest, so "
              "the fit moves it in toward them",
              cell->score, ids_get(&input->arms, cell->arm).data,
              ids_get(&input->history_tasks, cell->task).data);
    if (wild->score_count > 1) {
        error_append(&warning, ". Other such scores: %zu", wild->score_count - 1);
    }
    read_report_warn(&input->report, warning.detail);
}

static bool warn_of_wild_scores(ExperimentInput *input, Error *error) {
    Arena arena = {0};
    History tamed;
    WildScores wild;
    const bool ok = history_tame(&input->history, &tamed, &wild, &arena, error);
    arena_free(&arena);
    if (ok && wild.task_count > 0) {
        warn_of_tasks(input, &wild);
    }
    if (ok && wild.score_count > 0) {
        warn_of_cells(input, &wild);
    }
    return ok;
}

Digest digest_ids(Digest digest, const IdTable *ids) {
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

typedef struct {
    const Request *request;
    Goal goal;
    ArmUpload *upload;
} UploadReading;

static bool read_input(void *context, Error *error) {
    const Request *const request = ((UploadReading *)context)->request;
    ArmUpload *const upload = ((UploadReading *)context)->upload;
    if (!experiment_input_read(request->body_kind == BODY_FORM ? &request->form : NULL,
                               request->body, ((UploadReading *)context)->goal, &upload->input,
                               error) ||
        !warn_of_wild_scores(&upload->input, error)) {
        return false;
    }
    upload->report = upload->input.report;
    upload->input.report = (ReadReport){0};
    upload->digest = digest_input(&upload->input);
    return true;
}

bool arm_upload_read(const Request *request, Goal goal, ArmUpload *upload, Error *error) {
    *upload = (ArmUpload){0};
    bool dry_run = false;
    const bool ok =
        fields_read_text(request->query, &(Field){"dry_run", .flag = &dry_run}, 1, error) &&
        compute_run(read_input, &(UploadReading){request, goal, upload}, error);
    buffer_free(request->received);
    upload->input.dry_run = upload->input.dry_run || dry_run;
    return ok;
}

void arm_upload_free(ArmUpload *upload) {
    experiment_input_free(&upload->input);
    read_report_free(&upload->report);
}

bool arm_upload_describe(const ArmUpload *upload, const char *name, bool exists, size_t arm_count,
                         Buffer *out, Error *error) {
    JsonWriter json = json_writer(out);
    json_begin_object(&json, NULL);
    json_put_flag(&json, "dry_run", true);
    json_put_string(&json, "name", name);
    json_put_flag(&json, "exists", exists);
    json_put_count(&json, "arms", arm_count);
    json_put_count(&json, "dimension", upload->input.settings.dimension);
    read_report_write(&upload->report, &json);
    json_end_object(&json);
    return buffer_ok(out, error);
}
