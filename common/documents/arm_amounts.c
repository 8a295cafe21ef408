#include "common/documents/arm_amounts.h"

#include "common/base/limits.h"
#include "common/base/memory.h"
#include "common/json/fields.h"
#include "common/json/json_read.h"
#include "common/schedule/entry.h"
#include "common/table/scores/id_list.h"
#include "common/table/scores/matrix.h"

#include <math.h>

/* NaN stands for none. */
static bool check_amount(AmountKind kind, Text arm, double *amount, Error *error) {
    if (kind == AMOUNT_MAX_PULLS) {
        const bool is_sound = isnan(*amount) || (*amount >= 1 && *amount <= (double)LIMIT_ROUNDS &&
                                                 *amount == floor(*amount));
        *amount = isnan(*amount) ? 0 : *amount;
        return is_sound || FAIL(error, ERROR_INVALID,
                                "arm '%.*s' has %.15g, but a limit is a whole number from 1 to %zu",
                                TEXT_ARGS(arm), *amount, LIMIT_ROUNDS);
    }
    if (isnan(*amount)) {
        return FAIL(error, ERROR_INVALID,
                    "arm '%.*s' has no price; every arm needs a number above 0", TEXT_ARGS(arm));
    }
    if (*amount <= 0) {
        return FAIL(
            error, ERROR_INVALID,
            "arm '%.*s' has the price %.15g, but a price is above 0; give a free arm a small one",
            TEXT_ARGS(arm), *amount);
    }
    return (*amount >= LEAST_PRICE && *amount <= LIMIT_MAGNITUDE) ||
           FAIL(error, ERROR_INVALID, "arm '%.*s' has the price %g, but a price is from %g to %g",
                TEXT_ARGS(arm), *amount, LEAST_PRICE, LIMIT_MAGNITUDE);
}

bool amount_read(AmountKind kind, const json_t *value, Text arm, double *amount, Error *error) {
    *amount = NAN;
    return (value == NULL || json_is_null(value) || value_read_number(value, amount, error) ||
            FAIL_AT(error, "arm '%.*s'", TEXT_ARGS(arm))) &&
           check_amount(kind, arm, amount, error);
}

static bool read_given(const AmountSource *source, const IdTable *arms, LabelledMatrix *given,
                       Error *error) {
    if (!source->is_json && !matrix_is_json_value(source->text, source->options)) {
        const IdTable *const wanted = source->kind == AMOUNT_PRICE && arms->count > 0 ? arms : NULL;
        return matrix_read_amounts(source->text, source->options, source->name, wanted, given,
                                   error);
    }
    const bool by_id = json_text_is_object(source->text);
    if (!by_id && !json_text_is_array(source->text)) {
        return FAIL(error, ERROR_INVALID,
                    "expected an array with a number for each arm, or an object of them by id");
    }
    return matrix_read_json_column(source->text, given, error) ||
           (!by_id && given->arm_count < arms->count &&
            FAIL_AT(error, "arm '%s'", ids_get(arms, (uint32_t)given->arm_count).data));
}

static bool adopt_arms(const LabelledMatrix *given, IdTable *arms, Error *error) {
    if (given->arms.count == 0) {
        return id_list_count(arms, given->arm_count, error);
    }
    bool ok = true;
    for (uint32_t row = 0; ok && row < given->arms.count; row++) {
        ok = id_list_add(arms, ids_get(&given->arms, row), error);
    }
    return ok;
}

/* Every arm needs a price, so a misspelt id shows also where a list of prices has other ids. */
static bool place(AmountKind kind, const LabelledMatrix *given, const IdTable *arms,
                  double *amounts, Error *error) {
    const bool by_id = given->arms.count > 0;
    if (!by_id && given->arm_count != arms->count) {
        error_set(error, ERROR_INVALID, "it has %zu numbers for %zu arms", given->arm_count,
                  arms->count);
        if (given->arm_count < arms->count) {
            error_append(error, ", so arm '%s' has none",
                         ids_get(arms, (uint32_t)given->arm_count).data);
        }
        return false;
    }
    for (size_t arm = 0; arm < arms->count; arm++) {
        amounts[arm] = NAN;
    }
    IdSample strangers = {0};
    for (uint32_t row = 0; row < given->arm_count; row++) {
        const uint32_t arm = by_id ? ids_find(arms, ids_get(&given->arms, row)) : row;
        if (arm == NO_INDEX) {
            id_sample_add(&strangers, ids_get(&given->arms, row));
        } else {
            amounts[arm] = given->values[row];
        }
    }
    return strangers.count == 0 ||
           (kind == AMOUNT_PRICE && given->arm_count - strangers.count == arms->count) ||
           FAIL(error, ERROR_INVALID, "it names what is no arm: %s. Ids are compared exactly",
                id_sample_finish(&strangers));
}

/* The schedule divides by prices. A published list has free arms, and its reader cannot mend it. */
static bool price_free_arms(const IdTable *arms, double *prices, Reading *reading, Error *error) {
    static const double SHARE_OF_CHEAPEST = 0.01;
    double cheapest = INFINITY;
    for (size_t arm = 0; arm < arms->count; arm++) {
        cheapest = prices[arm] > 0 ? fmin(cheapest, prices[arm]) : cheapest;
    }
    IdSample free_arms = {0};
    for (uint32_t arm = 0; arm < arms->count && isfinite(cheapest); arm++) {
        if (prices[arm] == 0) {
            prices[arm] = SHARE_OF_CHEAPEST * cheapest;
            id_sample_add(&free_arms, ids_get(arms, arm));
        }
    }
    Error warning;
    error_set(&warning, ERROR_INVALID,
              "a price is above 0, so %s, which is free, counts at %.6g: a hundredth of the "
              "cheapest other arm",
              id_sample_finish(&free_arms), SHARE_OF_CHEAPEST * cheapest);
    return free_arms.count == 0 || reading_warn(reading, &warning, error);
}

bool amounts_settle(AmountKind kind, const IdTable *arms, double *amounts, Reading *file,
                    Error *error) {
    bool ok = kind != AMOUNT_PRICE || file == NULL || price_free_arms(arms, amounts, file, error);
    for (uint32_t arm = 0; ok && arm < arms->count; arm++) {
        ok = check_amount(kind, ids_get(arms, arm), &amounts[arm], error);
    }
    return ok;
}

double *amounts_read(const AmountSource *source, IdTable *arms, ReadReport *report, Error *error) {
    LabelledMatrix given = {0};
    bool ok = read_given(source, arms, &given, error) &&
              (arms->count > 0 || adopt_arms(&given, arms, error)) &&
              (arms->count > 0 || FAIL(error, ERROR_INVALID, "it is empty"));
    double *const amounts = ok ? memory_new(arms->count, sizeof *amounts, error) : NULL;
    ok =
        amounts != NULL && place(source->kind, &given, arms, amounts, error) &&
        amounts_settle(source->kind, arms, amounts, source->is_json ? NULL : &given.reading, error);
    if (ok) {
        read_report_add_matrix(report, source->name, &given);
    }
    matrix_free(&given);
    if (!ok) {
        free(amounts);
        return NULL;
    }
    return amounts;
}
