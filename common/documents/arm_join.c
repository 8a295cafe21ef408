#include "common/documents/arm_join.h"

#include "common/base/memory.h"
#include "common/table/scores/id_list.h"

#include <math.h>

typedef struct {
    const char *name;
    IdTable *ids; /* NULL where rows go by position */
    size_t count; /* 0 where it was not given */
    bool must_cover;
    ReadReport *report; /* the lead's */
} Source;

static Source matrix_source(const char *name, LabelledMatrix *matrix, bool must_cover) {
    return (Source){name, matrix->arms.count > 0 ? &matrix->arms : NULL, matrix->arm_count,
                    must_cover, NULL};
}

static IdSample ids_not_in(const IdTable *ids, const IdTable *other) {
    IdSample sample = {0};
    for (uint32_t index = 0; index < ids->count; index++) {
        if (ids_find(other, ids_get(ids, index)) == NO_INDEX) {
            id_sample_add(&sample, ids_get(ids, index));
        }
    }
    return sample;
}

static bool refuse_lookalikes(const IdTable *arms, Error *error) {
    uint32_t pair[2];
    return id_list_find_lookalikes(arms, pair, error) &&
           (pair[0] == NO_INDEX ||
            FAIL(error, ERROR_INVALID,
                 "'history': arms '%s' and '%s' differ only in letter case, spaces, a final point "
                 "or .0, or the encoding of accents; spell them alike, or if they are two arms, "
                 "list every arm in 'arms'",
                 ids_get(arms, pair[0]).data, ids_get(arms, pair[1]).data));
}

static bool refuse_join(const Source *source, const Source *lead, Error *error) {
    IdSample extra = ids_not_in(source->ids, lead->ids);
    IdSample lacking = ids_not_in(lead->ids, source->ids);
    return FAIL(error, ERROR_INVALID,
                "the arm ids do not join. Only in '%s': %s. Only in '%s': %s. Ids are compared "
                "exactly, down to letter case and the encoding of accents",
                source->name, extra.count == 0 ? "none" : id_sample_finish(&extra), lead->name,
                lacking.count == 0 ? "none" : id_sample_finish(&lacking));
}

/* Gives the arm of each row, for the caller to free, or NULL where row i is arm i. A row that is
 * left out has NO_INDEX. */
static bool place_rows(const Source *source, const Source *lead, uint32_t **places, Error *error) {
    *places = NULL;
    if (source->count == 0 || source->ids == lead->ids) {
        return true;
    }
    if (source->ids == NULL) {
        return source->count == lead->count ||
               FAIL(error, ERROR_INVALID, "'%s' has %zu rows, and '%s' has %zu arms", source->name,
                    source->count, lead->name, lead->count);
    }
    *places = memory_new(source->count, sizeof **places, error);
    if (*places == NULL) {
        return false;
    }
    size_t found = 0;
    for (uint32_t row = 0; row < source->count; row++) {
        (*places)[row] = ids_find(lead->ids, ids_get(source->ids, row));
        found += (*places)[row] != NO_INDEX;
    }
    if (found < lead->count) {
        return (found == source->count && !source->must_cover) || refuse_join(source, lead, error);
    }
    if (found < source->count) {
        IdSample extra = ids_not_in(source->ids, lead->ids);
        Error warning;
        error_set(&warning, ERROR_INVALID, "'%s': left out what is not in '%s': %s", source->name,
                  lead->name, id_sample_finish(&extra));
        read_report_warn(lead->report, warning.detail);
    }
    return true;
}

static bool join_matrix(LabelledMatrix *matrix, const Source *source, const Source *lead,
                        Error *error) {
    uint32_t *places = NULL;
    bool ok = place_rows(source, lead, &places, error);
    if (ok && places != NULL) {
        const size_t width = matrix->width;
        double *const joined = memory_new(lead->count * width, sizeof *joined, error);
        ok = joined != NULL;
        for (size_t cell = 0; ok && cell < lead->count * width; cell++) {
            joined[cell] = NAN;
        }
        for (size_t row = 0; ok && row < matrix->arm_count; row++) {
            if (places[row] != NO_INDEX) {
                memcpy(joined + places[row] * width, matrix->values + row * width,
                       width * sizeof *joined);
            }
        }
        free(matrix->values);
        matrix->values = joined;
    }
    free(places);
    return ok;
}

static bool join_history(History *history, const Source *source, const Source *lead, Error *error) {
    uint32_t *places = NULL;
    const bool ok = place_rows(source, lead, &places, error);
    history->arm_count = source->count > 0 ? lead->count : 0;
    size_t kept = 0;
    for (size_t index = 0; ok && places != NULL && index < history->score_count; index++) {
        history->scores[kept] = history->scores[index];
        history->scores[kept].arm = places[history->scores[index].arm];
        kept += history->scores[kept].arm != NO_INDEX;
    }
    history->score_count = places == NULL ? history->score_count : kept;
    free(places);
    return ok && (source->count == 0 || history->score_count > 0 ||
                  FAIL(error, ERROR_INVALID, "'history': it holds no score of these arms"));
}

static bool check_any_known(const double *prior_mean, size_t count, Error *error) {
    bool known = false;
    for (size_t arm = 0; prior_mean != NULL && arm < count; arm++) {
        known = known || !isnan(prior_mean[arm]);
    }
    return prior_mean == NULL || known ||
           FAIL(error, ERROR_INVALID, "'prior_mean': it holds no score");
}

bool arm_sources_join(ArmSources *sources, ReadReport *report, Error *error) {
    ScoreTable *const history = &sources->history;
    const Source all[] = {
        {"arms", &sources->listed, sources->listed.count, true, NULL},
        matrix_source("kernel", &sources->kernel, true),
        {"history", history->by_position ? NULL : &history->arms, history->arms.count, false, NULL},
        matrix_source("prior_mean", &sources->prior_mean, false),
    };
    /* Ids are never taken from a later input for an earlier one's rows: their order is a guess. */
    size_t first = 0;
    while (first < COUNT_OF(all) && all[first].count == 0) {
        first++;
    }
    if (first == COUNT_OF(all)) {
        return FAIL(error, ERROR_INVALID,
                    "an experiment needs arms: give 'arms', 'kernel', 'history' or 'prior_mean'");
    }
    Source lead = all[first];
    lead.report = report;
    /* Where another input names the arms, a slip in the history fails to join. */
    if (lead.ids == &history->arms && history->repeats_ids && !refuse_lookalikes(lead.ids, error)) {
        return false;
    }
    if (lead.ids == NULL) {
        lead.ids = &sources->listed;
        if (!id_list_count(lead.ids, lead.count, error)) {
            return false;
        }
    }
    if (!join_matrix(&sources->kernel, &all[1], &lead, error) ||
        !join_history(&history->history, &all[2], &lead, error) ||
        !join_matrix(&sources->prior_mean, &all[3], &lead, error)) {
        if (all[first].ids == NULL && error->kind == ERROR_INVALID) {
            error_set(error, ERROR_INVALID,
                      "%s. The rows of '%s' have no ids; 'arms' can name them", error->detail,
                      lead.name);
        }
        return false;
    }
    const IdTable arms = *lead.ids;
    *lead.ids = (IdTable){0};
    sources->listed = arms;
    return check_any_known(sources->prior_mean.values, arms.count, error);
}

void arm_sources_free(ArmSources *sources) {
    ids_free(&sources->listed);
    matrix_free(&sources->kernel);
    scores_free(&sources->history);
    matrix_free(&sources->prior_mean);
}
