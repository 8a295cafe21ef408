/* GET /shortlist. The reply goes to the requester alone, who may hand it to the sampler. */
#include "common/estimate/steering/shortlist.h"

#include "common/base/memory.h"
#include "common/json/json_write.h"
#include "common/schedule/budget.h"
#include "server/recommender/answer/question_fields.h"
#include "server/recommender/answer/snapshot.h"
#include "server/recommender/handlers.h"

#include <math.h>

enum {
    /* Without any budget the plan is for as many rounds again as there are, or this many an arm. */
    OPEN_BUDGET_PULLS = 20
};

typedef struct {
    QuestionFields asked;
    Remaining left;
} ShortlistCall;

/* The request may lower what the experiment's own budgets leave, but not raise it. */
static Remaining within_budgets(Remaining left, const ScheduleLog *log) {
    const uint64_t played = log->round_count - log->voided_count;
    if (log->stopped || log->budget.max_rounds > 0) {
        const uint64_t most = log->budget.max_rounds;
        const uint64_t rounds = !log->stopped && most > played ? most - played : 0;
        left.rounds = left.has_rounds && left.rounds < rounds ? left.rounds : rounds;
        left.has_rounds = true;
    }
    if (isfinite(budget_money_left(log))) {
        left.spend = fmin(left.has_spend ? left.spend : INFINITY, budget_money_left(log));
        left.has_spend = true;
    }
    if (!left.has_rounds && !left.has_spend) {
        const uint64_t least = OPEN_BUDGET_PULLS * (uint64_t)log->active_count;
        left.rounds = played > least ? played : least;
        left.has_rounds = true;
    }
    return left;
}

static void write_stage(Buffer *out, const ScheduleLog *log, const Remaining *left,
                        const Shortlist *stage) {
    JsonWriter json = json_writer(out);
    json_begin_object(&json, NULL);
    json_put_flag(&json, "reveals", stage->reveals);
    json_begin_array(&json, "arms");
    for (size_t place = 0; place < stage->arm_count; place++) {
        json_put_text(&json, NULL, ids_get(&log->arm_ids, stage->arms[place]));
    }
    json_end_array(&json);
    json_put_count(&json, "tasks", stage->tasks);
    json_put_count(&json, "arms_per_task", stage->arms_per_task);
    json_put_count(&json, "rounds", stage->tasks * stage->arms_per_task);
    json_put_exact(&json, "rounds_left", left->has_rounds ? (double)left->rounds : NAN);
    json_put_rounded(&json, "spend_left", left->has_spend ? left->spend : NAN);
    json_end_object(&json);
}

static bool answer(void *context, const Snapshot *snapshot, Buffer *out, Error *error) {
    ShortlistCall *const call = context;
    if (!snapshot->has_schedule) {
        return FAIL(error, ERROR_ROUND_NOT_IMPORTED,
                    "a shortlist needs the arms; carry the schedule over and retry");
    }
    const Remaining left = within_budgets(call->left, snapshot->log);
    Shortlist stage = {0};
    const bool ok = question_fields_resolve(&call->asked, snapshot->log, &snapshot->rewards.groups,
                                            snapshot->arena, error) &&
                    shortlist_plan_from(snapshot->log, &snapshot->rewards, &call->asked.query,
                                        &left, &stage, error);
    if (ok) {
        write_stage(out, snapshot->log, &left, &stage);
    }
    shortlist_free(&stage);
    return ok;
}

bool handle_shortlist(void *store, const Request *request, Reply *reply, Error *error) {
    ShortlistCall call = {.asked.query.tolerance = NAN, .left.shortlists = SHORTLISTS_UNLIMITED};
    const Field fields[] = {
        {"rounds", .count = &call.left.rounds, .given = &call.left.has_rounds},
        {"spend", .number = &call.left.spend, .given = &call.left.has_spend},
        {"shortlists", .count = &call.left.shortlists},
        QUESTION_FIELDS(call.asked),
    };
    return fields_read_text(request->query, fields, COUNT_OF(fields), error) &&
           question_fields_check(&call.asked, error) &&
           (call.asked.query.has_threshold ||
            (isnan(call.asked.query.tolerance) && !call.asked.has_confidence) ||
            FAIL(error, ERROR_INVALID,
                 "a shortlist takes 'tolerance' and 'confidence' only with 'threshold'")) &&
           snapshot_answer(store, request, "shortlist", answer, &call, &reply->body, error);
}
