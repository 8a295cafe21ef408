#include "common/estimate/answer.h"

#include "common/base/ids.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistr.h>

#define AS_NAME(constant, name, title) name,

const char *const FINDING_NAMES[] = {FINDING_TYPES(AS_NAME) NULL};

void add_finding(Recommendation *answer, FindingType type, const uint32_t *arms, size_t arm_count,
                 const char *format, ...) {
    if (answer->finding_count == MOST_FINDINGS) {
        return;
    }
    Finding *const finding = &answer->findings[answer->finding_count++];
    *finding = (Finding){.type = type};
    finding->arm_count = arm_count < MOST_FINDING_ARMS ? arm_count : MOST_FINDING_ARMS;
    for (size_t index = 0; index < finding->arm_count; index++) {
        finding->arms[index] = arms[index];
    }
    char *const detail = finding->detail;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(detail, sizeof finding->detail, format, arguments);
    va_end(arguments);
    const uint8_t *const cut = u8_check((const uint8_t *)detail, strlen(detail));
    if (cut != NULL) {
        detail[cut - (const uint8_t *)detail] = '\0';
    }
}

const Finding *finding_of(const Recommendation *answer, FindingType type) {
    for (size_t index = 0; index < answer->finding_count; index++) {
        if (answer->findings[index].type == type) {
            return &answer->findings[index];
        }
    }
    return NULL;
}

void finding_set_round(Recommendation *answer, uint32_t round) {
    if (answer->finding_count < MOST_FINDINGS) {
        answer->findings[answer->finding_count - 1].round = round;
    }
}

Recommendation recommendation_empty(void) {
    return (Recommendation){
        .rival = NO_INDEX,
        .probability_best = NAN,
        .probability_within = NAN,
        .expected_regret = NAN,
        .regret_bound = NAN,
        .versus = {NAN, NAN, NAN, NAN},
        .good_enough = {.chance = NAN},
        .routing = {.gain = NAN},
        .bar = {.share_right = NAN},
        .verdict = {.probability = NAN},
    };
}

uint32_t next_favoured(const Recommendation *answer, size_t *place) {
    const BarCalls *const bar = &answer->bar;
    if (bar->arms == NULL) {
        return *place < answer->selected_count ? answer->selected[(*place)++] : NO_INDEX;
    }
    while (*place < bar->arm_count && !leans_above(&bar->arms[*place])) {
        ++*place;
    }
    return *place < bar->arm_count ? (uint32_t)(*place)++ : NO_INDEX;
}

double chance_within(const Recommendation *answer, double gap) {
    size_t within = 0;
    for (size_t draw = 0; draw < answer->draw_count; draw++) {
        within += answer->regrets[draw] <= gap;
    }
    return isnan(gap) || answer->draw_count == 0 ? NAN
                                                 : (double)within / (double)answer->draw_count;
}

void recommendation_free(Recommendation *recommendation) {
    free(recommendation->regrets);
    free(recommendation->selected);
    free(recommendation->ranking);
    free(recommendation->frontier);
    free(recommendation->routing.picks);
    free(recommendation->bar.arms);
    *recommendation = (Recommendation){0};
}
