/* The report's HTML: the page's own styles and scripts, around the data that they draw. */
#ifndef BLINDPICK_REPORT_DOCUMENT_H
#define BLINDPICK_REPORT_DOCUMENT_H

#include "common/base/buffer.h"

#include <jansson.h>

/* Appends to `out`, which the caller checks. `data` is JSON, a Report of page/types.d.ts. A
 * reader without scripts gets the pick and the verdict of `display`. */
void report_document(Buffer *out, const char *name, const json_t *display, Text data);

#endif
