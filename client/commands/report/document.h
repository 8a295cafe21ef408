/* The report's HTML: the page's own styles and scripts, around the data that they draw. */
#ifndef BLINDPICK_REPORT_DOCUMENT_H
#define BLINDPICK_REPORT_DOCUMENT_H

#include "common/base/buffer.h"

#include <jansson.h>

/* Appends to `out`, which the caller checks. `data` is JSON, a Report of page/types.d.ts. `picks`
 * is the array of arms that a reader without scripts is told. */
void report_document(Buffer *out, const char *name, const json_t *picks, Text data);

#endif
