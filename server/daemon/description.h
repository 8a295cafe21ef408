/* What makes one daemon differ from the other. */
#ifndef BLINDPICK_DAEMON_DESCRIPTION_H
#define BLINDPICK_DAEMON_DESCRIPTION_H

#include "common/json/json_write.h"
#include "server/http/route.h"
#include "server/store/store.h"

typedef struct {
    const char *program; /* "blindpick-sampler" */
    const char *purpose; /* one sentence, for --help */
    uint16_t default_port;
    const Model *model;
    const Route *routes; /* their handlers get the Store as their context */
    size_t route_count;
    Text openapi; /* this daemon's part of the document */
    /* Writes the members of one item of GET /v1/experiments. */
    void (*write_summary)(JsonWriter *json, const char *name, const Summary *summary);
} Daemon;

#endif
