#include "client/terminal/method_options.h"

#include "common/estimate/recommend.h"
#include "common/json/number.h"

Option option_goal(const char **goal) {
    return (Option){"goal", "GOAL", "whether higher or lower scores are better (default: maximize)",
                    .string = goal, .choices = GOAL_NAMES};
}

Option option_schedule(const char **schedule) {
    return (Option){"schedule", "NAME", "how arms are picked (default: auto)", .string = schedule,
                    .choices = SCHEDULE_NAMES};
}

Option option_estimator(const char **estimator) {
    return (Option){"estimator", "NAME", "how scores are estimated (default: bayes)",
                    .string = estimator, .choices = ESTIMATOR_NAMES};
}

Option option_max_spend(const char **max_spend) {
    return (Option){"max-spend", "AMOUNT", "the budget, in the unit of --price",
                    .string = max_spend};
}

Option option_price_weight(const char **price_weight) {
    return (Option){"price-weight", "WEIGHT",
                    "the score that one unit of price is worth, or unknown (default: 0)",
                    .string = price_weight};
}

Option option_max_pulls(const char **max_pulls) {
    return (Option){"max-pulls", "N|FILE",
                    "the most rounds for an arm: one number, or a table by id",
                    .string = max_pulls};
}

bool add_max_pulls(Parameters *form, const char *max_pulls, Error *error) {
    if (max_pulls == NULL || !number_parse(text_of(max_pulls), &(double){0})) {
        return parameters_add_file(form, "max_pulls", max_pulls, error);
    }
    parameters_add(form, "max_pulls", text_of(max_pulls));
    return parameters_ok(form, error);
}
