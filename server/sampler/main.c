#include "common/base/embed.h"
#include "common/base/limits.h"
#include "common/base/memory.h"
#include "server/daemon/daemon.h"
#include "server/sampler/handlers.h"
#include "server/sampler/pools/pool_state.h"

EMBED(openapi_part, "server/sampler/openapi.json")

#define E EXPERIMENT_PATH
#define P "/v1/pools/{pool}"

static const Route ROUTES[] = {
    {"PUT", E, ROLE_ADMIN, handle_create, LIMIT_CREATE_BODY_BYTES, TAKES_FORM | TAKES_QUERY},
    {"GET", E, ROLE_READ, handle_show, 0, 0},
    {"PATCH", E, ROLE_ADMIN, handle_budget, LIMIT_SMALL_BODY_BYTES, 0},
    {"POST", E "/rounds", ROLE_REQUESTER, handle_rounds, LIMIT_BATCH_BODY_BYTES, 0},
    {"POST", E "/rounds/{round}/void", ROLE_REQUESTER, handle_void, 0, 0},
    {"PATCH", E "/arms", ROLE_ADMIN, handle_arms, LIMIT_BATCH_BODY_BYTES, 0},
    {"POST", E "/stop", ROLE_REQUESTER, handle_stop, 0, 0},
    {"GET", E "/design", ROLE_READ, handle_design, 0, 0},
    {"GET", E "/schedule", ROLE_READ | ROLE_SCHEDULE, handle_schedule, 0, TAKES_QUERY},
    {"GET", "/v1/schedules", ROLE_READ | ROLE_SCHEDULE, handle_schedules, 0, TAKES_QUERY},
    {"GET", "/v1/pools", ROLE_ADMIN, handle_pools, 0, TAKES_QUERY},
    {"PUT", P, ROLE_ADMIN, handle_pool_create, LIMIT_CREATE_BODY_BYTES, TAKES_FORM | TAKES_QUERY},
    {"GET", P, ROLE_ADMIN, handle_pool_show, 0, 0},
    {"DELETE", P, ROLE_ADMIN, handle_pool_delete, 0, 0},
    {"POST", P "/scores", ROLE_ADMIN, handle_pool_scores, LIMIT_CREATE_BODY_BYTES,
     TAKES_CSV | TAKES_FORM | TAKES_QUERY},
    {"PATCH", P "/arms", ROLE_ADMIN, handle_pool_arms, LIMIT_BATCH_BODY_BYTES, 0},
    {"DELETE", P "/arms/{arm}", ROLE_ADMIN, handle_pool_erase, 0, 0},
    {"GET", P "/arms/{arm}/wanted", ROLE_ADMIN, handle_wanted, 0, 0},
};

int main(int argc, char **argv) {
    Model model = EXPERIMENT_MODEL;
    model.of_pools = &POOL_MODEL;
    const Daemon sampler = {
        .program = "blindpick-sampler",
        .purpose = "Publishes which arm gets each task, without ever seeing a score.",
        .default_port = 8401,
        .model = &model,
        .routes = ROUTES,
        .route_count = COUNT_OF(ROUTES),
        .openapi = openapi_part(),
        .write_summary = summary_write,
    };
    return daemon_main(&sampler, argc, argv);
}
