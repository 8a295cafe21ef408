#include "server/http/request/header_value.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

static bool is_blank(char byte) {
    return byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n';
}

static Text trimmed(Text text) {
    while (text.size > 0 && is_blank(text.data[0])) {
        text = (Text){text.data + 1, text.size - 1};
    }
    while (text.size > 0 && is_blank(text.data[text.size - 1])) {
        text.size--;
    }
    return text;
}

Text header_take(Text *rest, char mark) {
    const Text all = *rest;
    bool is_quoted = false;
    for (size_t at = 0; at < all.size; at++) {
        if (all.data[at] == mark && !is_quoted) {
            *rest = (Text){all.data + at + 1, all.size - at - 1};
            return trimmed((Text){all.data, at});
        }
        is_quoted ^= all.data[at] == '"';
        at += is_quoted && all.data[at] == '\\';
    }
    *rest = text_of(NULL);
    return trimmed(all);
}

static bool spells(Text text, const char *word) {
    return text.size > 0 && text.size == strlen(word) &&
           strncasecmp(text.data, word, text.size) == 0;
}

bool header_is(Text value, const char *word) {
    return spells(header_take(&value, ';'), word);
}

Text header_parameter(Text value, const char *name) {
    header_take(&value, ';');
    while (value.data != NULL) {
        Text parameter = header_take(&value, ';');
        if (spells(header_take(&parameter, '='), name)) {
            const Text found = trimmed(parameter);
            const bool is_quoted =
                found.size >= 2 && found.data[0] == '"' && found.data[found.size - 1] == '"';
            return is_quoted ? (Text){found.data + 1, found.size - 2} : found;
        }
    }
    return text_of(NULL);
}

double header_quality(Text accept, const char *range) {
    while (accept.data != NULL) {
        const Text item = header_take(&accept, ',');
        if (header_is(item, range)) {
            const Text given = header_parameter(item, "q");
            char number[8] = "1";
            if (given.size > 0) {
                snprintf(number, sizeof number, "%.*s", TEXT_ARGS(given));
            }
            return fmin(fmax(strtod(number, NULL), 0), 1);
        }
    }
    return -1;
}
