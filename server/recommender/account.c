/* PUT /account. */
#include "common/base/memory.h"
#include "common/json/fields.h"
#include "common/json/json_read.h"
#include "server/recommender/experiment.h"
#include "server/recommender/handlers.h"

#include <math.h>

static bool is_same_amount(double a, double b) {
    return a == b || (isnan(a) && isnan(b));
}

static bool replace_account(void *context, Change *change, Error *error) {
    const PaidAccount *const given = context;
    const PaidAccount *const known = &((const RecommenderState *)change->state)->account;
    return (known->is_given && known->trials == given->trials &&
            is_same_amount(known->spent, given->spent) &&
            is_same_amount(known->max_spend, given->max_spend)) ||
           experiment_set_account(given, change, error);
}

bool handle_account(void *store, const Request *request, Reply *reply, Error *error) {
    PaidAccount account = {.is_given = true, .spent = NAN, .max_spend = NAN};
    const Field fields[] = {
        {"trials", .required = true, .count = &account.trials},
        {"spent", .number = &account.spent},
        {"max_spend", .number = &account.max_spend},
    };
    json_t *body = NULL;
    const bool ok = json_read(request->body, &body, error) &&
                    fields_read(body, fields, COUNT_OF(fields), error) &&
                    (!(account.spent < 0 || account.max_spend < 0) ||
                     FAIL(error, ERROR_INVALID, "'%s' cannot be negative",
                          account.spent < 0 ? "spent" : "max_spend"));
    json_decref(body);
    reply->status = 204;
    return ok && store_write(store, request->name, MUST_EXIST, replace_account, &account, error);
}
