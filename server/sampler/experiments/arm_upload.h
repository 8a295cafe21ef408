/* The arms, history and the like that a request brings for an experiment or a pool. */
#ifndef BLINDPICK_EXPERIMENTS_ARM_UPLOAD_H
#define BLINDPICK_EXPERIMENTS_ARM_UPLOAD_H

#include "common/documents/experiment_input.h"
#include "server/http/route.h"
#include "server/sampler/experiments/experiment.h"

typedef struct {
    ExperimentInput input;
    ReadReport report; /* it outlasts the input, and warns of scores that a fit would tame */
    Digest digest;     /* of all but the settings */
} ArmUpload;

/* Reads the body or the form, which it frees, and `dry_run` in the query. `goal` holds unless one
 * is given. Release the upload also after a failure. */
bool arm_upload_read(const Request *request, Goal goal, ArmUpload *upload, Error *error);
void arm_upload_free(ArmUpload *upload);

/* The reply to a dry run. */
bool arm_upload_describe(const ArmUpload *upload, const char *name, bool exists, size_t arm_count,
                         Buffer *out, Error *error);

Digest digest_ids(Digest digest, const IdTable *ids);

#endif
