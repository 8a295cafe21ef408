/* Named values for a query or a form. Like a Buffer, it remembers a failed addition, and the
 * request that uses it reports that. Start from {0}. It owns copies of everything. */
#ifndef BLINDPICK_CLIENT_HTTP_PARAMETERS_H
#define BLINDPICK_CLIENT_HTTP_PARAMETERS_H

#include "client/terminal/options.h"
#include "common/documents/form.h"

typedef struct {
    FormPart *parts;
    size_t count;
    size_t capacity;
    bool failed;
} Parameters;

void parameters_add(Parameters *parameters, const char *name, Text value);
void parameters_add_count(Parameters *parameters, const char *name, uint64_t count);
void parameters_add_all(Parameters *to, const Parameters *from);

/* Adds the file's bytes as they are. A NULL path adds nothing. */
bool parameters_add_file(Parameters *parameters, const char *name, const char *path, Error *error);

/* Adds the options that were given, named as the daemons name them: --kernel-id-column becomes
 * kernel_id_column. A count that is 0, and a number without `given`, count as not given. */
void parameters_add_options(Parameters *parameters, const OptionGroup *group);

bool parameters_have(const Parameters *parameters, const char *name);

static inline bool parameters_ok(const Parameters *parameters, Error *error) {
    return !parameters->failed || FAIL(error, ERROR_NO_MEMORY, "out of memory");
}

void parameters_free(Parameters *parameters);

#endif
