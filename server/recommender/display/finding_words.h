/* What goes with a finding's detail: a title, and the question that gets past it. */
#ifndef BLINDPICK_DISPLAY_FINDING_WORDS_H
#define BLINDPICK_DISPLAY_FINDING_WORDS_H

#include "common/estimate/findings/finding.h"
#include "common/json/json_write.h"

/* Writes the members `title` and, where another question would help, `advice`. That is
 * {"text", "parameter", "value"}, of which a page makes a button and a terminal a flag. */
void finding_write_words(JsonWriter *json, const Finding *finding);

#endif
