/* Sentences for people, as JSON. A passage is an array of paragraphs, and a paragraph an array of
 * parts: plain strings, {"arm": id} and {"figure": text}. So a page can set ids and figures apart
 * without parsing English, and a terminal just joins the parts. */
#ifndef BLINDPICK_DISPLAY_PASSAGE_H
#define BLINDPICK_DISPLAY_PASSAGE_H

#include "common/json/json_write.h"

/* Conversions for passage_add, each of one string. No UTF-8 text holds the bytes that mark them. */
#define ARM_PART "\376%s\376"
#define FIGURE_PART "\377%s\377"

typedef struct {
    JsonWriter *json;
    Buffer paragraph;
} Passage;

/* A failure shows in the writer's buffer. */
Passage passage_begin(JsonWriter *json, const char *key);
void passage_end(Passage *passage);

#define passage_add(passage, ...) buffer_printf(&(passage)->paragraph, __VA_ARGS__)

/* Ends the paragraph, if it has begun. */
void passage_break(Passage *passage);

/* Adds, and ends the paragraph. */
#define passage_say(passage, ...) (passage_add(passage, __VA_ARGS__), passage_break(passage))

/* What goes before item `index` of `count` in "a, b and c". */
static inline const char *series_joint(size_t index, size_t count) {
    return index == 0 ? "" : index + 1 == count ? " and " : ", ";
}

#endif
