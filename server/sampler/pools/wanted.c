/* GET /wanted: which of a pool's experiments would take this arm's offer now. */
#include "common/base/memory.h"
#include "server/daemon/compute.h"
#include "server/sampler/handlers.h"
#include "server/sampler/pools/following.h"
#include "server/sampler/pools/pool_state.h"

typedef struct {
    const char *name;
    double due_in;
} Taker;

typedef struct {
    Text id;
    bool is_known; /* active in some experiment */
    /* of the experiment in hand */
    SamplerState *experiment;
    uint32_t arm;
    Interest interest;
} Arrival;

static bool find_interest(void *context, Error *error) {
    Arrival *const arrival = context;
    SamplerState *const experiment = arrival->experiment;
    return interest_find(&experiment->interest, experiment->scheduler, &experiment->schedule.log,
                         arrival->arm, experiment->declines, &arrival->interest, error);
}

/* Passing an arm over counts as declining it. A platform that offers only what is wanted would
 * otherwise never tell an experiment that those whom it waits for stay away. */
static bool ask(void *context, void *state, Error *error) {
    Arrival *const arrival = context;
    SamplerState *const experiment = arrival->experiment = state;
    const ScheduleLog *const log = &experiment->schedule.log;
    arrival->arm = ids_find(&log->arm_ids, arrival->id);
    if (arrival->arm == NO_INDEX) {
        return true;
    }
    arrival->is_known = arrival->is_known || !log->arms[arrival->arm].retired;
    if (!interest_recall(&experiment->interest, log, arrival->arm, experiment->declines,
                         &arrival->interest) &&
        !compute_run(find_interest, arrival, error)) {
        return false;
    }
    if (arrival->interest.is_passed_over) {
        experiment_count_decline(experiment);
    }
    return true;
}

static bool check_in_pool(void *context, void *state, Error *error) {
    const Text id = ((const Arrival *)context)->id;
    return ids_find(&((const PoolState *)state)->roster.log.arm_ids, id) != NO_INDEX ||
           FAIL(error, ERROR_NOT_FOUND, "the pool has no arm '%.*s'", TEXT_ARGS(id));
}

static int keenest_first(const void *one, const void *other) {
    const Taker *const a = one;
    const Taker *const b = other;
    return a->due_in != b->due_in ? (a->due_in > b->due_in) - (a->due_in < b->due_in)
                                  : strcmp(a->name, b->name);
}

static void write_takers(Buffer *out, Text arm, Taker *takers, size_t count) {
    qsort(takers, count, sizeof *takers, keenest_first);
    JsonWriter json = json_writer(out);
    json_begin_object(&json, NULL);
    json_put_text(&json, "arm", arm);
    json_begin_array(&json, "experiments");
    for (size_t index = 0; index < count; index++) {
        json_begin_object(&json, NULL);
        json_put_string(&json, "name", takers[index].name);
        json_put_rounded(&json, "due_in", takers[index].due_in);
        json_end_object(&json);
    }
    json_end_array(&json);
    json_end_object(&json);
}

static bool ask_each(Store *store, const Request *request, const Followers *followers, Buffer *out,
                     Error *error) {
    Arrival arrival = {.id = request->arm};
    Taker *const takers = memory_new(followers->count, sizeof *takers, error);
    size_t count = 0;
    bool ok = takers != NULL;
    for (size_t index = 0; ok && index < followers->count; index++) {
        const Follower *const follower = &followers->items[index];
        arrival.interest = (Interest){0};
        ok = strncmp(follower->name, request->prefix, strlen(request->prefix)) != 0 ||
             store_read_follower(store, follower, ask, &arrival, error) ||
             follower_failed_alone(error);
        takers[count] = (Taker){follower->name, arrival.interest.due_in};
        count += arrival.interest.would_take;
    }
    ok = ok && (arrival.is_known ||
                store_read(store, pool_key(request->name).text, check_in_pool, &arrival, error));
    if (ok) {
        write_takers(out, request->arm, takers, count);
    }
    free(takers);
    return ok;
}

bool handle_wanted(void *store, const Request *request, Reply *reply, Error *error) {
    Followers followers = {0};
    const bool ok = pool_push(store, request->name, &followers, error) &&
                    ask_each(store, request, &followers, &reply->body, error);
    free(followers.items);
    return ok;
}
