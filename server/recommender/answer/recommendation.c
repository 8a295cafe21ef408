/* GET /recommendation. */
#include "common/base/limits.h"
#include "common/base/memory.h"
#include "common/estimate/recommend.h"
#include "common/estimate/verdict/verdict.h"
#include "server/recommender/answer/question_fields.h"
#include "server/recommender/answer/recommendation_json.h"
#include "server/recommender/answer/snapshot.h"
#include "server/recommender/display/display.h"
#include "server/recommender/display/group_words.h"
#include "server/recommender/handlers.h"

#include <math.h>

enum {
    DEFAULT_TOP = 10
};

typedef struct {
    QuestionFields asked;
    const char *versus;
    ReplyParts parts;
} RecommendationCall;

static bool read_parameters(const json_t *parameters, RecommendationCall *call, Error *error) {
    Query *const query = &call->asked.query;
    static const char *const DIVISIONS[] = {"group", NULL};
    unsigned division = 0;
    unsigned estimator = ESTIMATOR_BAYES;
    uint64_t top = DEFAULT_TOP;
    query->tolerance = NAN;
    const Field fields[] = {
        {"estimator", .choice = &estimator, .choices = ESTIMATOR_NAMES},
        {"top", .count = &top},
        {"through", .count = &query->through, .given = &query->has_through},
        {"include_retired", .flag = &query->include_retired},
        {"accept_changes", .flag = &query->accepts_changes},
        {"versus", .string = &call->versus, .given = &query->has_versus},
        {"by", .choice = &division, .choices = DIVISIONS, .given = &query->by_group},
        {"display", .flag = &call->parts.display},
        {"checkpoints", .flag = &call->parts.checkpoints},
        QUESTION_FIELDS(call->asked),
    };
    if (!fields_read_text(parameters, fields, COUNT_OF(fields), error)) {
        return false;
    }
    query->estimator = (Estimator)estimator;
    query->top = top < LIMIT_ARMS ? top : LIMIT_ARMS;
    return question_fields_check(&call->asked, error);
}

static bool estimate(RecommendationCall *call, const Snapshot *snapshot, Recommendation *result,
                     Error *error) {
    Query *const query = &call->asked.query;
    if (!snapshot->has_schedule) {
        add_finding(result, FINDING_NO_SCHEDULE, NULL, 0,
                    "The schedule has not arrived from the sampler yet.");
        return true;
    }
    if (query->has_versus) {
        query->versus = ids_find(&snapshot->log->arm_ids, text_of(call->versus));
        if (query->versus == NO_INDEX) {
            return FAIL(error, ERROR_INVALID, "there is no arm '%s' to compare with", call->versus);
        }
    }
    if (!question_fields_resolve(&call->asked, snapshot->log, &snapshot->rewards.groups,
                                 snapshot->arena, error)) {
        return false;
    }
    Query wider = call->parts.display || call->parts.checkpoints ? display_query(query) : *query;
    wider.by_group |=
        call->parts.display && groups_are_shown(snapshot->log, &snapshot->rewards.groups, query);
    return recommend_from(snapshot->log, &snapshot->rewards, &wider, result, error);
}

static void add_findings_of_state(const Snapshot *snapshot, Recommendation *result) {
    if (snapshot->replaced_by[0] != '\0') {
        add_finding(result, FINDING_REPLACED_SCHEDULE, NULL, 0,
                    "The sampler has sent a schedule of this name with another id, '%s', so the "
                    "experiment seems to have been deleted and created again there. This answer is "
                    "about the old one. Export what you need, and delete it here to take the new "
                    "one.",
                    snapshot->replaced_by);
    }
    if (snapshot->held_waiting > 0) {
        add_finding(result, FINDING_HELD_WAITING, NULL, 0,
                    "Held scores that still wait for their trial, and are not counted: %zu.",
                    snapshot->held_waiting);
    }
    if (snapshot->held_rejected > 0) {
        add_finding(result, FINDING_HELD_REJECTED, NULL, 0,
                    "Held scores that were rejected because they do not fit the schedule: %zu. "
                    "The export gives the reasons.",
                    snapshot->held_rejected);
    }
}

static bool answer(void *context, const Snapshot *snapshot, Buffer *out, Error *error) {
    RecommendationCall *const call = context;
    Recommendation result = recommendation_empty();
    bool ok = estimate(call, snapshot, &result, error);
    if (ok) {
        add_findings_of_state(snapshot, &result);
        if (call->asked.new_group != NULL) {
            add_finding(&result, FINDING_UNKNOWN_GROUP, NULL, 0,
                        "No score has named the group '%s', so it is taken for a new one.",
                        call->asked.new_group);
        }
        const Query *const query = &call->asked.query;
        result.verdict = verdict_of(query, &result);
        call->parts.selection = call->asked.select > 0 || query->select > 1;
        ok = recommendation_write(out, snapshot, query, &call->parts, &result, error);
    }
    recommendation_free(&result);
    return ok;
}

bool handle_recommendation(void *store, const Request *request, Reply *reply, Error *error) {
    RecommendationCall call = {0};
    return read_parameters(request->query, &call, error) &&
           snapshot_answer(store, request, "recommendation", answer, &call, &reply->body, error);
}
