#include "common/schedule/budget.h"

#include <math.h>

/* Far above the rounding of prices such as 0.1, whose sum the log keeps without drift. */
static const double ROUNDING_ALLOWANCE = 1e-12;

bool budget_fits(const ScheduleLog *log, size_t rounds, double price) {
    const ExperimentBudget *const budget = &log->budget;
    return (budget->max_rounds == 0 ||
            log->round_count - log->voided_count + rounds <= budget->max_rounds) &&
           (budget->max_spend == 0 ||
            log->spent + price <= budget->max_spend * (1 + ROUNDING_ALLOWANCE));
}

bool budget_is_spent(const ScheduleLog *log) {
    if (!budget_fits(log, 1, 0)) {
        return true;
    }
    bool too_dear = false;
    for (size_t arm = 0; log->settings.priced && arm < log->arm_count; arm++) {
        if (!log->arms[arm].retired) {
            if (budget_fits(log, 1, log->prices[arm])) {
                return false;
            }
            too_dear = true;
        }
    }
    return too_dear;
}

double budget_money_left(const ScheduleLog *log) {
    const double budget = log->budget.max_spend;
    if (budget == 0) {
        return INFINITY;
    }
    return budget - log->spent > budget * ROUNDING_ALLOWANCE ? budget - log->spent : 0;
}
