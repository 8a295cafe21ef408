/* The parts of a multipart form, in the order sent. It borrows everything. */
#ifndef BLINDPICK_DOCUMENTS_FORM_H
#define BLINDPICK_DOCUMENTS_FORM_H

#include "common/base/text.h"

typedef struct {
    const char *name; /* valid UTF-8 */
    Text content;
} FormPart;

typedef struct {
    const FormPart *parts;
    size_t count;
} Form;

#endif
