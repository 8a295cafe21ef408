#include "server/daemon/routes.h"

#include "common/base/embed.h"
#include "common/base/memory.h"
#include "common/base/version.h"
#include "common/json/fields.h"
#include "common/json/json_write.h"
#include "server/daemon/compute_queue.h"
#include "server/daemon/process.h"
#include "server/http/metrics.h"

#include <stdio.h>

EMBED(shared_openapi, "server/daemon/openapi.json")
EMBED(schedule_openapi, "server/daemon/schedule.openapi.json")

enum {
    USUAL_PAGE = 100,
    LARGEST_PAGE = 1000
};

typedef struct {
    JsonWriter json;
    void (*write_item)(JsonWriter *json, const char *name, const Summary *summary);
    uint64_t limit;
    uint64_t seen;
    char last_name[LIMIT_NAME_BYTES + 1];
} ListPage;

static void list_item(void *context, const char *name, const Summary *summary) {
    ListPage *const listing = context;
    if (listing->seen++ < listing->limit) {
        json_begin_object(&listing->json, NULL);
        listing->write_item(&listing->json, name, summary);
        json_end_object(&listing->json);
        snprintf(listing->last_name, sizeof listing->last_name, "%s", name);
    }
}

bool daemon_list(Store *store, Listed listed, const Request *request, const char *member,
                 void (*write_item)(JsonWriter *json, const char *name, const Summary *summary),
                 Reply *reply, Error *error) {
    ListPage listing = {
        .json = json_writer(&reply->body), .write_item = write_item, .limit = USUAL_PAGE};
    const char *after = "";
    const Field fields[] = {
        {"after", .string = &after},
        {"limit", .count = &listing.limit, .least = 1, .most = LARGEST_PAGE},
    };
    json_begin_object(&listing.json, NULL);
    json_begin_array(&listing.json, member);
    /* One more than the page holds shows whether there is a next. */
    if (!fields_read_text(request->query, fields, COUNT_OF(fields), error) ||
        !store_list(store, listed, request->prefix, after, listing.limit + 1, list_item, &listing,
                    error)) {
        return false;
    }
    json_end_array(&listing.json);
    json_put_string(&listing.json, "next", listing.seen > listing.limit ? listing.last_name : NULL);
    json_end_object(&listing.json);
    return true;
}

static bool list_experiments(void *context, const Request *request, Reply *reply, Error *error) {
    const Instance *const instance = context;
    return daemon_list(instance->store, LIST_EXPERIMENTS, request, "experiments",
                       instance->daemon->write_summary, reply, error);
}

static bool delete_experiment(void *context, const Request *request, Reply *reply, Error *error) {
    const Instance *const instance = context;
    bool forever = false;
    const char *id = NULL;
    const Field fields[] = {{"forever", .flag = &forever}, {"id", .string = &id}};
    if (!fields_read_text(request->query, fields, COUNT_OF(fields), error)) {
        return false;
    }
    if (id != NULL && !forever) {
        return FAIL(error, ERROR_INVALID, "'id' goes with forever=true");
    }
    if (id != NULL &&
        (strlen(id) != SCHEDULE_ID_BYTES || id[strspn(id, "0123456789abcdef")] != '\0')) {
        return FAIL(error, ERROR_INVALID, "'id' must be the experiment's %d hexadecimal digits",
                    SCHEDULE_ID_BYTES);
    }
    reply->status = 204;
    return forever ? store_delete_forever(instance->store, request->name, id, error)
                   : store_delete(instance->store, request->name, error);
}

static bool get_health(void *context, const Request *request, Reply *reply, Error *error) {
    (void)context, (void)request, (void)error;
    JsonWriter json = json_writer(&reply->body);
    json_begin_object(&json, NULL);
    json_put_string(&json, "status", "ok");
    json_end_object(&json);
    return true;
}

static bool get_readiness(void *context, const Request *request, Reply *reply, Error *error) {
    const Instance *const instance = context;
    if (store_ready(instance->store, error)) {
        return get_health(context, request, reply, error);
    }
    /* The route is public, and the cause may name the database's host or user. */
    return FAIL(error, error->kind, "the database is not taking writes");
}

static void write_store_metrics(Store *store, Buffer *out) {
    const StoreStatistics now = store_statistics(store);
    metric_write(out, "blindpick_store_commits_total", "Transactions committed.",
                 (double)now.commits);
    metric_write(out, "blindpick_store_failed_commits_total", "Transactions that failed.",
                 (double)now.failed_commits);
    metric_write(out, "blindpick_store_loads_total", "Experiments rebuilt from the database.",
                 (double)now.loads);
    metric_write(out, "blindpick_store_cached_experiments", "Experiments in memory.",
                 (double)now.cached_experiments);
    metric_write(out, "blindpick_store_cached_bytes", "Memory that those experiments take.",
                 (double)now.cached_bytes);
}

static void write_compute_metrics(Buffer *out) {
    size_t running = 0;
    size_t waiting = 0;
    queue_measure(&running, &waiting);
    metric_write(out, "blindpick_computations_running", "Computations running.", (double)running);
    metric_write(out, "blindpick_computations_waiting", "Computations that wait for their turn.",
                 (double)waiting);
}

static bool get_metrics(void *context, const Request *request, Reply *reply, Error *error) {
    const Instance *const instance = context;
    if (request->prefix[0] != '\0') {
        return FAIL(error, ERROR_FORBIDDEN,
                    "the metrics cover every tenant, so they need an admin token without a prefix");
    }
    reply->content_type = METRICS_CONTENT_TYPE;
    server_write_metrics(instance->server, &reply->body);
    write_store_metrics(instance->store, &reply->body);
    write_compute_metrics(&reply->body);
    process_write_metrics(instance->started, &reply->body);
    return true;
}

static bool merge_part(json_t *document, Text text) {
    json_t *const part = json_loadb(text.data, text.size, 0, NULL);
    const bool merged = json_object_update_recursive(document, part) == 0;
    json_decref(part);
    return merged;
}

static bool get_openapi(void *context, const Request *request, Reply *reply, Error *error) {
    (void)request;
    const Instance *const instance = context;
    json_t *const document = json_object();
    const bool merged = merge_part(document, shared_openapi()) &&
                        merge_part(document, schedule_openapi()) &&
                        merge_part(document, instance->daemon->openapi) &&
                        json_object_set_new(json_object_get(document, "info"), "version",
                                            json_string(BLINDPICK_VERSION)) == 0;
    JsonWriter json = json_writer(&reply->body);
    json_put_tree(&json, NULL, document);
    return merged || FAIL(error, ERROR_NO_MEMORY, "out of memory");
}

static const Route SHARED_ROUTES[] = {
    {"GET", "/healthz", ROLE_PUBLIC, get_health, 0, 0},
    {"GET", "/readyz", ROLE_PUBLIC, get_readiness, 0, 0},
    {"GET", "/openapi.json", ROLE_PUBLIC, get_openapi, 0, 0},
    {"GET", "/metrics", ROLE_ADMIN, get_metrics, 0, 0},
    {"GET", "/v1/experiments", ROLE_READ, list_experiments, 0, TAKES_QUERY},
    {"DELETE", EXPERIMENT_PATH, ROLE_ADMIN, delete_experiment, 0, TAKES_QUERY},
};

Endpoint *routes_collect(Instance *instance, size_t *count, Error *error) {
    const size_t own = instance->daemon->route_count;
    *count = own + COUNT_OF(SHARED_ROUTES);
    Endpoint *const endpoints = memory_new(*count, sizeof *endpoints, error);
    for (size_t index = 0; endpoints != NULL && index < *count; index++) {
        endpoints[index] = index < own
                               ? (Endpoint){instance->daemon->routes[index], instance->store}
                               : (Endpoint){SHARED_ROUTES[index - own], instance};
    }
    return endpoints;
}
