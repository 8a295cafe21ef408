#include "common/base/embed.h"
#include "common/base/limits.h"
#include "common/base/memory.h"
#include "server/daemon/daemon.h"
#include "server/recommender/experiment.h"
#include "server/recommender/handlers.h"
#include "server/recommender/page_files.h"

EMBED(openapi_part, "server/recommender/openapi.json")

#define E EXPERIMENT_PATH

static const Route ROUTES[] = {
    {"GET", E, ROLE_READ, handle_show, 0, 0},
    {"POST", E "/schedule", ROLE_SCHEDULE, handle_import, LIMIT_BATCH_BODY_BYTES, 0},
    {"GET", E "/schedule", ROLE_SCHEDULE | ROLE_READ, handle_position, 0, TAKES_QUERY},
    {"GET", E "/schedule/copy", ROLE_READ, handle_copy, 0, TAKES_QUERY},
    {"POST", E "/feedback", ROLE_FEEDBACK, handle_feedback, LIMIT_BATCH_BODY_BYTES,
     TAKES_QUERY | TAKES_CSV},
    {"GET", E "/feedback", ROLE_READ, handle_export, 0, TAKES_QUERY},
    {"PUT", E "/feedback", ROLE_REQUESTER, handle_feedback_replaced, LIMIT_BATCH_BODY_BYTES,
     TAKES_QUERY | TAKES_CSV},
    {"DELETE", E "/feedback", ROLE_REQUESTER, handle_retraction_by_address, 0, TAKES_QUERY},
    {"PUT", E "/feedback/{round}", ROLE_REQUESTER, handle_correction, LIMIT_SMALL_BODY_BYTES,
     TAKES_QUERY},
    {"DELETE", E "/feedback/{round}", ROLE_REQUESTER, handle_retraction, 0, TAKES_QUERY},
    {"POST", E "/observations", ROLE_FEEDBACK, handle_observations, LIMIT_BATCH_BODY_BYTES,
     TAKES_QUERY | TAKES_CSV},
    {"GET", E "/observations", ROLE_READ, handle_observations_export, 0, TAKES_QUERY},
    {"PUT", E "/observations", ROLE_REQUESTER, handle_observations_replaced, LIMIT_BATCH_BODY_BYTES,
     TAKES_QUERY | TAKES_CSV},
    {"DELETE", E "/observations", ROLE_REQUESTER, handle_observations_retracted, 0, TAKES_QUERY},
    {"PUT", E "/account", ROLE_FEEDBACK, handle_account, LIMIT_SMALL_BODY_BYTES, 0},
    {"POST", E "/gold", ROLE_FEEDBACK, handle_gold, LIMIT_BATCH_BODY_BYTES,
     TAKES_QUERY | TAKES_CSV},
    {"GET", E "/gold", ROLE_READ, handle_gold_export, 0, TAKES_QUERY},
    {"PUT", E "/gold", ROLE_REQUESTER, handle_gold_replaced, LIMIT_BATCH_BODY_BYTES,
     TAKES_QUERY | TAKES_CSV},
    {"DELETE", E "/gold", ROLE_REQUESTER, handle_gold_retracted, 0, TAKES_QUERY},
    {"GET", E "/labels", ROLE_READ, handle_labels, 0, TAKES_QUERY},
    {"GET", E "/checks", ROLE_READ, handle_checks, 0, TAKES_QUERY},
    {"GET", E "/recommendation", ROLE_READ, handle_recommendation, 0, TAKES_QUERY},
    {"GET", E "/shortlist", ROLE_READ, handle_shortlist, 0, TAKES_QUERY},
    {"POST", E "/recommendation", ROLE_READ, handle_recommendation, LIMIT_BATCH_BODY_BYTES,
     TAKES_QUERY | TAKES_QUERY_IN_BODY},
    {"POST", E "/shortlist", ROLE_READ, handle_shortlist, LIMIT_BATCH_BODY_BYTES,
     TAKES_QUERY | TAKES_QUERY_IN_BODY},
    {"POST", E "/checks", ROLE_READ, handle_checks, LIMIT_BATCH_BODY_BYTES,
     TAKES_QUERY | TAKES_QUERY_IN_BODY},
    PAGE_ROUTES,
};

static void write_summary(JsonWriter *json, const char *name, const Summary *summary) {
    summary_write(json, name, summary);
    json_put_count(json, "feedback", summary->feedback);
}

int main(int argc, char **argv) {
    const Daemon recommender = {
        .program = "blindpick-recommender",
        .purpose = "Takes the requester's private scores, and names the best arm.",
        .default_port = 8402,
        .model = &RECOMMENDER_MODEL,
        .routes = ROUTES,
        .route_count = COUNT_OF(ROUTES),
        .openapi = openapi_part(),
        .write_summary = write_summary,
    };
    return daemon_main(&recommender, argc, argv);
}
