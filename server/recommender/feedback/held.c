#include "server/recommender/feedback/held.h"

#include "common/base/array.h"
#include "common/base/memory.h"
#include "server/store/codec.h"

void address_write(Buffer *out, const RewardAddress *address) {
    put_u64(out, address->round);
    put_text(out, address->task);
    put_text(out, address->arm);
}

RewardAddress held_address(const HeldRewards *held, uint32_t index) {
    Decoder in = {.rest = ids_get(&held->addresses, index)};
    RewardAddress address = {.round = take_u64(&in)};
    address.task = take_text(&in);
    address.arm = take_text(&in);
    return address;
}

uint32_t held_find(const HeldRewards *held, Text address) {
    const uint32_t index = ids_find(&held->addresses, address);
    return index == NO_INDEX || held->items[index].state == HELD_JOINED ? NO_INDEX : index;
}

/* A round's bytes hold a NUL, which no task does. */
static Text awaited_key(const uint64_t *round, Text task) {
    return *round != 0 ? (Text){(const char *)round, sizeof *round} : task;
}

uint32_t held_latest_for(const HeldRewards *held, uint64_t round, Text task) {
    const Text key = awaited_key(&round, task);
    const uint32_t number = key.data == NULL ? NO_INDEX : ids_find(&held->awaited, key);
    return number == NO_INDEX ? NO_INDEX : held->latest[number];
}

static bool enlist(HeldRewards *held, uint32_t index, const RewardAddress *address, Error *error) {
    const size_t known = held->awaited.count;
    uint32_t number = 0;
    if (!ARRAY_RESERVE(held->latest, held->latest_capacity, known + 1, error) ||
        !ids_intern(&held->awaited, awaited_key(&address->round, address->task), &number, error)) {
        return false;
    }
    held->items[index].earlier = number == known ? NO_INDEX : held->latest[number];
    held->latest[number] = index;
    return true;
}

static bool mark_due(HeldRewards *held, uint32_t index, Error *error) {
    if (!ARRAY_RESERVE(held->due, held->due_capacity, held->due_count + 1, error)) {
        return false;
    }
    held->due[held->due_count++] = index;
    return true;
}

bool held_add(HeldRewards *held, const ScheduleLog *log, Text address, double reward,
              Error *error) {
    const size_t known = held->addresses.count;
    uint32_t index = 0;
    if (!ARRAY_RESERVE(held->items, held->capacity, known + 1, error) ||
        !ids_intern(&held->addresses, address, &index, error)) {
        return false;
    }
    if (index == known) {
        held->items[index] = (Held){.state = HELD_WAITING, .schedule = NO_INDEX};
        held->in_state[HELD_WAITING]++;
    }
    held->items[index].reward = reward;
    if (log->revision > 0) {
        held->items[index].schedule = NO_INDEX;
    }
    const RewardAddress parts = held_address(held, index);
    const bool is_due = parts.round == 0 && log_last_round_of(log, parts.task) != 0;
    return (index < known || enlist(held, index, &parts, error)) &&
           (!is_due || mark_due(held, index, error)) &&
           held_set_state(held, index, HELD_WAITING, text_of(NULL), error);
}

bool held_set_schedule(HeldRewards *held, uint32_t index, Text id, Error *error) {
    if (index >= held->addresses.count || id.data == NULL) {
        return FAIL(error, ERROR_INTERNAL, "a stored record of a held reward is damaged");
    }
    return ids_intern(&held->schedule_ids, id, &held->items[index].schedule, error);
}

bool held_set_state(HeldRewards *held, uint32_t index, HeldState state, Text reason, Error *error) {
    if (index >= held->addresses.count || state >= HELD_STATE_COUNT) {
        return FAIL(error, ERROR_INTERNAL, "a stored record of a held reward is damaged");
    }
    char *copy = NULL;
    if (reason.data != NULL) {
        copy = memory_new(reason.size + 1, 1, error);
        if (copy == NULL) {
            return false;
        }
        memcpy(copy, reason.data, reason.size);
    }
    Held *const item = &held->items[index];
    held->reason_bytes = held->reason_bytes + reason.size - text_of(item->reason).size;
    free(item->reason);
    item->reason = copy;
    held->in_state[item->state]--;
    held->in_state[state]++;
    item->state = state;
    return true;
}

size_t held_memory(const HeldRewards *held) {
    return ids_memory(&held->addresses) + held->capacity * sizeof *held->items +
           held->reason_bytes + ids_memory(&held->schedule_ids) + ids_memory(&held->awaited) +
           (held->due_capacity + held->latest_capacity) * sizeof(uint32_t);
}

void held_free(HeldRewards *held) {
    for (size_t index = 0; index < held->addresses.count; index++) {
        free(held->items[index].reason);
    }
    free(held->items);
    free(held->due);
    free(held->latest);
    ids_free(&held->addresses);
    ids_free(&held->schedule_ids);
    ids_free(&held->awaited);
    *held = (HeldRewards){0};
}
