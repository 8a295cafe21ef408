#include "server/recommender/display/finding_words.h"

#include "common/estimate/query.h"
#include "common/json/figures.h"

#include <inttypes.h>
#include <stdio.h>

#define AS_TITLE(constant, name, title) title,

static const char *const TITLES[] = {FINDING_TYPES(AS_TITLE)};

static void write_advice(JsonWriter *json, const char *text, const char *parameter,
                         const char *value) {
    json_begin_object(json, "advice");
    json_put_string(json, "text", text);
    json_put_string(json, "parameter", parameter);
    json_put_string(json, "value", value);
    json_end_object(json);
}

void finding_write_words(JsonWriter *json, const Finding *finding) {
    json_put_string(json, "title", TITLES[finding->type]);
    char text[128];
    char round[16];
    switch (finding->type) {
    case FINDING_DRIFT:
        snprintf(text, sizeof text, "Count only scores from trial %s on",
                 figure_of_count(finding->round).text);
        snprintf(round, sizeof round, "%" PRIu32, finding->round);
        write_advice(json, text, "since", round);
        break;
    case FINDING_VOIDED_REWARDS:
        write_advice(json, "Count those scores", "include_voided", "true");
        break;
    case FINDING_PLATFORM_CHANGES:
        write_advice(json, "Accept the change", "accept_changes", "true");
        break;
    case FINDING_PARAMETER_IGNORED:
    case FINDING_UNTRIED_ARMS:
    case FINDING_LACK_OF_FIT:
    case FINDING_BIASED_ESTIMATES:
    case FINDING_OBSERVATIONS_IGNORED:
    case FINDING_STEERED:
        write_advice(json, "Use the usual estimator", "estimator",
                     ESTIMATOR_NAMES[ESTIMATOR_BAYES]);
        break;
    default:
        break;
    }
}
