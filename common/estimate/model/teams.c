#include "common/estimate/model/teams.h"

static void give_positions(Teams *teams, const Question *question) {
    for (uint32_t arm = 0; arm < question->log->arm_count; arm++) {
        const size_t count = question->statistics->arms[arm].count;
        teams->positions[arm] = count > 0 ? (uint32_t)teams->arm_count : NO_INDEX;
        if (count > 0) {
            teams->counts[teams->arm_count] = (double)count;
            teams->arms[teams->arm_count++] = arm;
        }
    }
}

/* Both arrays have one a task, and are zero. */
static void give_seats(Teams *teams, const Question *question, bool by_task, uint32_t *sizes,
                       uint32_t *next_seats) {
    for (size_t index = 0; by_task && index < question->reward_count; index++) {
        if (question->rewards[index].task != NO_INDEX) {
            sizes[question->rewards[index].task]++;
        }
    }
    for (uint32_t index = 0; index < question->reward_count; index++) {
        const CountedReward *const reward = &question->rewards[index];
        const bool is_shared = reward->task != NO_INDEX && sizes[reward->task] > 1;
        uint32_t seat = is_shared ? next_seats[reward->task] : 0;
        if (seat == 0) {
            seat = teams->starts[teams->count++];
            teams->starts[teams->count] = seat + (is_shared ? sizes[reward->task] : 1);
            teams->shared_count += is_shared;
        }
        if (is_shared) {
            next_seats[reward->task] = seat + 1;
        }
        if (seat == index && teams->in_order == index) {
            teams->in_order++;
        } else {
            teams->rewards[seat] = index;
        }
        teams->sitters[seat] = teams->positions[reward->arm];
    }
}

static bool seat_rewards(Teams *teams, const Question *question, bool by_task, Error *error) {
    Arena *const arena = question->arena;
    teams->starts = ARENA_NEW(arena, uint32_t, teams->seat_count + 1);
    teams->rewards = ARENA_NEW(arena, uint32_t, teams->seat_count);
    teams->sitters = ARENA_NEW(arena, uint32_t, teams->seat_count);
    uint32_t *const of_tasks = ARENA_NEW(arena, uint32_t, 2 * question->task_numbers);
    if (!arena_ok(arena, error)) {
        return false;
    }
    give_seats(teams, question, by_task, of_tasks, of_tasks + question->task_numbers);
    return true;
}

bool teams_gather(Teams *teams, const Question *question, bool needs_seats, Error *error) {
    Arena *const arena = question->arena;
    const size_t count = question->reward_count;
    const size_t arm_count = question->log->arm_count;
    const size_t most_positions = count < arm_count ? count : arm_count;
    *teams = (Teams){
        .seat_count = count,
        .arms = ARENA_NEW(arena, uint32_t, most_positions),
        .counts = ARENA_NEW(arena, double, most_positions),
        .positions = ARENA_NEW(arena, uint32_t, arm_count),
    };
    if (!arena_ok(arena, error)) {
        return false;
    }
    give_positions(teams, question);
    const bool by_task = question->statistics->may_share_tasks && log_row_width(question->log) == 0;
    if (by_task || needs_seats) {
        return seat_rewards(teams, question, by_task, error);
    }
    teams->count = teams->in_order = count;
    return true;
}

static uint32_t find_root(uint32_t *roots, uint32_t position) {
    while (roots[position] != position) {
        position = roots[position] = roots[roots[position]];
    }
    return position;
}

void teams_link(const Teams *teams, uint32_t *roots) {
    for (uint32_t position = 0; position < teams->arm_count; position++) {
        roots[position] = position;
    }
    size_t apart = teams->arm_count;
    for (size_t team = 0; team < teams->count && apart > 1; team++) {
        for (size_t seat = teams->starts[team] + 1; seat < teams->starts[team + 1]; seat++) {
            const uint32_t a = find_root(roots, teams->sitters[seat - 1]);
            const uint32_t b = find_root(roots, teams->sitters[seat]);
            apart -= a != b;
            roots[a > b ? a : b] = a > b ? b : a;
        }
    }
    for (uint32_t position = 0; position < teams->arm_count; position++) {
        roots[position] = roots[roots[position]];
    }
}
