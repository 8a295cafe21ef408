#include "client/run/trials/score_line.h"

#include "common/estimate/summary/reward.h"
#include "common/json/number.h"
#include "common/table/answers/spelling.h"

#include <jansson.h>
#include <math.h>
#include <strings.h>

static bool is_word(Text text, const char *word) {
    return text.size == strlen(word) && strncasecmp(text.data, word, text.size) == 0;
}

/* A cost that cannot be used does not lose the score, which has been paid for. */
static void read_cost(const json_t *value, TrialOutcome *outcome) {
    const double cost = json_number_value(value);
    if (json_is_number(value) && cost >= 0 && number_check(cost, &(Error){0})) {
        outcome->cost = cost;
    } else {
        outcome->has_bad_cost = value != NULL && !json_is_null(value);
    }
}

static bool read_object(Text line, TrialOutcome *outcome) {
    json_t *const object =
        json_loadb(line.data, line.size, JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, NULL);
    const json_t *const score = json_object_get(object, "score");
    read_cost(json_object_get(object, "cost"), outcome);
    outcome->score = json_is_true(score) ? 1 : json_number_value(score);
    const bool ok = json_is_number(score) || json_is_boolean(score) ||
                    FAIL(&outcome->failure, ERROR_INVALID, "its last line %s: %.*s",
                         object == NULL ? "is not a JSON object" : "has no number as \"score\"",
                         TEXT_ARGS(line));
    json_decref(object);
    return ok;
}

static bool read_score(Text line, TrialOutcome *outcome) {
    if (line.size == 0) {
        return FAIL(&outcome->failure, ERROR_INVALID, "it printed no score");
    }
    if (line.data[0] == '{') {
        return read_object(line, outcome);
    }
    if (is_word(line, "true") || is_word(line, "false")) {
        outcome->score = is_word(line, "true");
        return true;
    }
    return number_parse(line, &outcome->score) ||
           FAIL(&outcome->failure, ERROR_INVALID, "its last line is not a number: \"%.*s\"",
                TEXT_ARGS(line));
}

void score_line_read(Text line, TrialOutcome *outcome) {
    outcome->cost = NAN;
    if (!read_score(line, outcome) || !number_check(outcome->score, &outcome->failure)) {
        outcome->score = NAN;
    }
}

static bool read_answer(Text line, AnswerSet *read, TrialOutcome *outcome) {
    uint32_t label = 0;
    if (line.size == 0) {
        return FAIL(&outcome->failure, ERROR_INVALID, "it printed no answer");
    }
    json_t *const object = line.data[0] == '{' ? json_loadb(line.data, line.size, 0, NULL) : NULL;
    if (object == NULL) {
        return spelling_read_text(line, read, &label, &outcome->failure);
    }
    const json_t *const answer = json_object_get(object, "answer");
    read_cost(json_object_get(object, "cost"), outcome);
    const bool ok = answer != NULL ? spelling_read_json(answer, read, &label, &outcome->failure)
                                   : FAIL(&outcome->failure, ERROR_INVALID,
                                          "its last line is a JSON object without \"answer\"");
    json_decref(object);
    return ok;
}

void answer_line_read(Text line, TrialOutcome *outcome) {
    AnswerSet read = {0};
    outcome->cost = outcome->score = NAN;
    if (read_answer(line, &read, outcome)) {
        const Spelling answer = answer_set_get(&read, 0);
        memcpy(outcome->answer, answer.text.data, answer.text.size);
        outcome->answer[answer.text.size] = '\0';
        outcome->answer_is_json = answer.is_json;
        outcome->answer_key = answer.key;
        outcome->score = reward_of_answer(0);
    }
    answer_set_free(&read);
}
