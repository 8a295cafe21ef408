/* Plays random histories, and checks that a new scheduler answers as the one that saw it all, to
 * the bit, also when allocations fail or the work is given up on the way. */
#include "common/base/work.h"
#include "tests/unit/design_checks.h"

enum {
    FIRST_ARMS = 12,
    MAX_ARMS = 64,
    WIDTH = 4,
    MAX_TAKEN = 3
};

/* These two take the place of common/base/memory.c. The countdown's last allocation fails. */
static size_t countdown;
static ErrorKind injected;

void *memory_resize(void *items, size_t count, size_t size, Error *error) {
    if (countdown > 0 && --countdown == 0) {
        injected = ERROR_NO_MEMORY;
        error_set(error, injected, "out of memory");
        return NULL;
    }
    return realloc(items, count * size == 0 ? 1 : count * size);
}

void *memory_new(size_t count, size_t size, Error *error) {
    void *const items = memory_resize(NULL, count, size, error);
    return items == NULL ? NULL : memset(items, 0, count * size);
}

/* A question whether the work is wanted counts down as an allocation does. */
static bool supervise(void *times_given_up, Error *error) {
    if (countdown > 0 && --countdown == 0) {
        ++*(size_t *)times_given_up;
        injected = ERROR_BUSY;
        return FAIL(error, injected, "given up");
    }
    return true;
}

typedef struct {
    Lab lab;
    Random random;
    size_t change_odds; /* one step in this many is a void or a change of arms */
    bool available[MAX_ARMS];
    uint32_t taken[MAX_TAKEN];
    double kernel[MAX_ARMS * WIDTH];
} Play;

static bool one_in(Play *play, size_t odds) {
    return random_below(&play->random, odds) == 0;
}

/* Small whole numbers make ties, copies and zero rows; the last column is mostly 0. */
static void fill_rows(Play *play, size_t count) {
    for (size_t cell = 0; cell < count * WIDTH; cell++) {
        const bool is_used = cell % WIDTH < WIDTH - 1 || one_in(play, 12);
        play->kernel[cell] = is_used ? 0.1 * round(random_normal(&play->random)) : 0;
    }
}

static void change_something(Play *play) {
    const ScheduleLog *const log = &play->lab.log;
    const uint32_t arm = (uint32_t)random_below(&play->random, log->arm_count);
    const uint32_t round = (uint32_t)random_below(&play->random, log->round_count + 1);
    if (one_in(play, 6) && log->arm_count < MAX_ARMS) {
        fill_rows(play, 1);
        lab_add_arm(&play->lab, play->kernel, NULL);
    } else if (one_in(play, 4)) {
        const EntryKind kind = log->arms[arm].retired ? ENTRY_RESTORE : ENTRY_RETIRE;
        lab_append(&play->lab, (Entry){.kind = kind, .arm = arm});
    } else if (round > 0 && !log->rounds[round - 1].voided) {
        lab_append(&play->lab, (Entry){.kind = ENTRY_VOID, .round = round});
    }
}

static RoundRequest random_request(Play *play) {
    const ScheduleLog *const log = &play->lab.log;
    RoundRequest request = {.taken = play->taken};
    if (one_in(play, 20)) {
        const size_t odds = 1 + random_below(&play->random, 4);
        for (size_t arm = 0; arm < MAX_ARMS; arm++) {
            play->available[arm] = one_in(play, odds);
        }
    }
    request.available = one_in(play, 3) ? play->available : NULL;
    for (; request.taken_count < MAX_TAKEN && one_in(play, 3); request.taken_count++) {
        play->taken[request.taken_count] =
            (uint32_t)(MAX_TAKEN * random_below(&play->random, FIRST_ARMS / MAX_TAKEN) +
                       request.taken_count);
    }
    request.is_offer = one_in(play, 5);
    request.offered = (uint32_t)random_below(&play->random, log->arm_count);
    if (log->settings.kernel == KERNEL_PER_ROUND) {
        fill_rows(play, log->arm_count);
        request.kernel = play->kernel;
    }
    return request;
}

static void check_allowed(const ScheduleLog *log, const RoundRequest *request, uint32_t arm) {
    assert_false(log->arms[arm].retired);
    assert_true(request->available == NULL || request->available[arm]);
    assert_true(!request->is_offer || arm == request->offered);
    for (size_t index = 0; index < request->taken_count; index++) {
        assert_int_not_equal(arm, request->taken[index]);
    }
}

static void play_round(Play *play, bool with_failures) {
    const ScheduleLog *const log = &play->lab.log;
    const RoundRequest request = random_request(play);
    Error error = {0};
    Choice kept = {0};
    if (with_failures) {
        countdown = 1 + random_below(&play->random, one_in(play, 2) ? 8 : 64);
        const bool ok = scheduler_choose(play->lab.scheduler, log, &request, &kept, &error);
        assert_true(countdown > 0 || (!ok && error.kind == injected));
        countdown = 0;
    }
    const bool ok = scheduler_choose(play->lab.scheduler, log, &request, &kept, &error);
    assert_true(ok || error.kind == ERROR_NO_ARM_AVAILABLE || error.kind == ERROR_UNSUPPORTED);
    Scheduler *const scheduler = scheduler_new(&error);
    Choice fresh = {0};
    assert_int_equal(scheduler_choose(scheduler, log, &request, &fresh, &error), ok);
    assert_true(!ok || fresh.declined == kept.declined);
    if (ok && !kept.declined) {
        assert_int_equal(fresh.arm, kept.arm);
        if (log_dual_width(log) > 0) {
            assert_memory_equal(fresh.dual, kept.dual, log_dual_width(log) * sizeof(double));
        }
        check_allowed(log, &request, kept.arm);
        lab_publish(&play->lab, &request, &kept);
    }
    scheduler_free(scheduler);
}

static void play_history(ScheduleKind schedule, KernelKind kernel, size_t change_odds,
                         bool with_failures) {
    Play play = {.random = random_keyed(schedule, change_odds), .change_odds = change_odds};
    fill_rows(&play, FIRST_ARMS);
    play.lab = lab_start(schedule, kernel == KERNEL_FIXED ? play.kernel : NULL, FIRST_ARMS,
                         kernel == KERNEL_NONE ? 0 : WIDTH, change_odds);
    for (size_t step = 0; step < 900; step++) {
        if (one_in(&play, change_odds)) {
            change_something(&play);
        } else {
            play_round(&play, with_failures);
        }
    }
    assert_true(play.lab.log.round_count > 200);
    lab_free(&play.lab);
}

static void play_all(size_t change_odds, bool with_failures) {
    for (int schedule = 0; schedule <= SCHEDULE_ROUND_ROBIN; schedule++) {
        const int last = schedule == SCHEDULE_SPANNER ? KERNEL_FIXED : KERNEL_PER_ROUND;
        for (int kernel = KERNEL_NONE; kernel <= last; kernel++) {
            play_history((ScheduleKind)schedule, (KernelKind)kernel, change_odds, with_failures);
        }
    }
}

static void a_new_scheduler_answers_as_the_old_one(void **state) {
    (void)state;
    play_all(4, false);
    play_all(100, false);
}

static void running_out_of_memory_changes_no_answer(void **state) {
    (void)state;
    play_all(5, true);
}

static void giving_up_midway_changes_no_answer(void **state) {
    (void)state;
    size_t times_given_up = 0;
    work_supervise(supervise, &times_given_up);
    play_all(6, true);
    work_supervise(NULL, NULL);
    assert_true(times_given_up > 100);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_new_scheduler_answers_as_the_old_one),
        cmocka_unit_test(running_out_of_memory_changes_no_answer),
        cmocka_unit_test(giving_up_midway_changes_no_answer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
