/* PATCH of an experiment, which raises its budgets. It names the new totals, so it is safe to
 * repeat. */
#include "common/base/memory.h"
#include "common/json/fields.h"
#include "common/json/json_read.h"
#include "server/sampler/experiments/experiment.h"
#include "server/sampler/handlers.h"

typedef struct {
    RequestAndReply exchange;
    ExperimentBudget asked; /* 0 for one that is to stay */
} BudgetPatch;

static bool raise_budget(void *context, Change *change, Error *error) {
    const BudgetPatch *const patch = context;
    SamplerState *const experiment = change->state;
    const ExperimentBudget old = experiment->schedule.log.budget;
    const ExperimentBudget raised = {
        patch->asked.max_rounds == 0 ? old.max_rounds : patch->asked.max_rounds,
        patch->asked.max_spend == 0 ? old.max_spend : patch->asked.max_spend};
    const Entry entry = {.kind = ENTRY_BUDGET, .budget = raised};
    return ((raised.max_rounds == old.max_rounds && raised.max_spend == old.max_spend) ||
            experiment_publish(experiment, &entry, change, error)) &&
           experiment_describe(experiment, patch->exchange.request->name, NULL,
                               &patch->exchange.reply->body, error);
}

static bool read_budget(Text body, ExperimentBudget *asked, Error *error) {
    bool has_spend = false;
    const Field fields[] = {
        {"max_rounds", .count = &asked->max_rounds, .least = 1},
        {"max_spend", .number = &asked->max_spend, .given = &has_spend},
    };
    json_t *object = NULL;
    const bool ok = json_read_object(body, NULL, 0, &object, error) &&
                    fields_read(object, fields, COUNT_OF(fields), error);
    json_decref(object);
    if (ok && has_spend) {
        return asked->max_spend > 0 || FAIL(error, ERROR_INVALID, "'max_spend' must be above 0");
    }
    return ok && (asked->max_rounds > 0 ||
                  FAIL(error, ERROR_INVALID, "give 'max_rounds' or 'max_spend'"));
}

bool handle_budget(void *store, const Request *request, Reply *reply, Error *error) {
    BudgetPatch patch = {.exchange = {request, reply}};
    return read_budget(request->body, &patch.asked, error) &&
           store_write(store, request->name, MUST_EXIST, raise_budget, &patch, error);
}
