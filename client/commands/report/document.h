/* The report's HTML: the page's own styles and scripts, around the data that they draw. */
#ifndef BLINDPICK_REPORT_DOCUMENT_H
#define BLINDPICK_REPORT_DOCUMENT_H

#include "common/base/buffer.h"

/* Turns `data`, a Report of page/types.d.ts in JSON, into the document. That is done in place,
 * since a ranking may be very long. A reader without scripts gets the pick and the verdict. */
bool report_document(Buffer *data, const char *name, Error *error);

#endif
