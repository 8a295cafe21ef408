/* The audit passes whatever an honest platform does, and finds the round that another changed. */
#include "common/design/audit/audit.h"
#include "tests/unit/design_checks.h"
#include "tests/unit/platform.h"

enum {
    ARMS = 12
};

static Audit audit_of(const ScheduleLog *log) {
    Audit audit;
    Error error;
    lab_require(audit_log(log, &audit, &error), &error);
    return audit;
}

static Platform plain_platform(ScheduleKind schedule, size_t dimension) {
    Settings settings = settings_default();
    settings.schedule = schedule;
    settings.dimension = dimension;
    settings.kernel = dimension == 0 ? KERNEL_NONE : KERNEL_FIXED;
    return platform_start(&settings, ARMS);
}

/* Half are `auto`, since it has the most ways. */
static Platform random_platform(uint64_t seed) {
    Random random = random_keyed(seed, 0);
    Settings settings = settings_default();
    settings.seed = seed;
    settings.schedule = seed % 2 == 0 ? SCHEDULE_AUTO : (ScheduleKind)(1 + seed / 2 % 5);
    settings.dimension = 3 * random_below(&random, 2);
    settings.kernel = settings.dimension == 0 ? KERNEL_NONE : KERNEL_FIXED;
    if (random_below(&random, 2) == 0) {
        settings.prior = (PriorSummary){.from_history = true, .rank = 1, .parameters = {0, 1}};
    }
    settings.priced = random_below(&random, 2) == 0;
    settings.price_weight_unknown = settings.priced && random_below(&random, 2) == 0;
    settings.capped = random_below(&random, 3) == 0;
    Platform platform = platform_start(&settings, ARMS);
    for (size_t action = 0; action < 40; action++) {
        platform_act(&platform);
    }
    return platform;
}

typedef struct {
    uint32_t round; /* 0 for all */
    uint32_t arm;
    const double *dual;
    void (*change_request)(LoggedRequest *request);
} Forgery;

static void forge(Entry *entry, const void *context) {
    const Forgery *const forgery = context;
    if (entry->kind != ENTRY_ROUND || (forgery->round != 0 && entry->round != forgery->round)) {
        return;
    }
    entry->arm = forgery->arm == NO_INDEX ? entry->arm : forgery->arm;
    entry->dual = forgery->dual == NULL ? entry->dual : forgery->dual;
    if (forgery->change_request != NULL && entry->request.method != 0) {
        forgery->change_request(&entry->request);
    }
}

static Audit audit_forged(const ScheduleLog *log, uint64_t revisions, Forgery forgery) {
    ScheduleLog forged = log_edited(log, revisions, forge, &forgery);
    const Audit audit = audit_of(&forged);
    log_free(&forged);
    return audit;
}

static void expect_fault(Audit audit, uint32_t round, RoundFault fault) {
    assert_int_equal(audit.outcome, AUDIT_FAILED);
    assert_int_equal(audit.first_wrong, round);
    assert_int_equal(audit.fault, fault);
    audit_free(&audit);
}

/* The log is cut after the changed round, where no later entry can clash with it. */
static size_t change_a_round(const ScheduleLog *log, Random *random) {
    const uint64_t revision = 1 + random_below(random, log->revision);
    const Entry entry = log_entry(log, revision);
    uint32_t first_round = 0;
    if (entry.kind != ENTRY_ROUND ||
        requests_find(&log->requests, entry.round, &first_round).is_offer) {
        return 0;
    }
    ScheduleLog forged = log_edited(log, revision - 1, NULL, NULL);
    Entry changed = entry;
    changed.arm = (uint32_t)((entry.arm + 1 + random_below(random, ARMS - 1)) % forged.arm_count);
    const bool is_taken_in = log_append(&forged, &changed, &(Error){0});
    if (is_taken_in) {
        const Audit audit = audit_of(&forged);
        assert_int_equal(audit.expected_arm, entry.arm);
        expect_fault(audit, entry.round, ROUND_FAULT_OTHER_ARM);
    }
    log_free(&forged);
    return is_taken_in;
}

static void honest_logs_pass_and_one_changed_round_is_caught(void **state) {
    (void)state;
    ArmDiscretion seen = {0};
    size_t caught = 0;
    for (uint64_t seed = 0; seed < 30; seed++) {
        Platform platform = random_platform(seed);
        Audit audit = audit_of(&platform.lab.log);
        assert_int_equal(audit.first_wrong, 0);
        assert_true(audit.outcome == AUDIT_PASSED || audit.outcome == AUDIT_STEERED);
        assert_int_equal(audit.passed, platform.lab.log.round_count);
        assert_int_equal(audit.near_ties, 0);
        assert_int_equal(audit.total.voids, platform.lab.log.voided_count);
        seen.offers += audit.total.offers;
        seen.steered_to += audit.total.steered_to;
        audit_free(&audit);
        for (size_t trial = 0; trial < 4; trial++) {
            caught += change_a_round(&platform.lab.log, &platform.random);
        }
        platform_free(&platform);
    }
    assert_true(caught > 60 && seen.offers > 30 && seen.steered_to > 300);
}

static void an_exact_tie_is_no_excuse(void **state) {
    (void)state;
    double identity[4 * 4] = {[0] = 1, [5] = 1, [10] = 1, [15] = 1};
    for (ScheduleKind schedule = 0; schedule <= SCHEDULE_ROUND_ROBIN; schedule++) {
        Platform platform = {.lab = lab_start(schedule, identity, 4, 4, 3)};
        platform_ask(&platform, (PlatformOrder){.tasks = 61, .arms_per_task = 1});
        const ScheduleLog *const log = &platform.lab.log;
        for (uint32_t arm = 0; arm < 4; arm++) {
            if (arm != log->rounds[60].arm) {
                expect_fault(audit_forged(log, log->revision, (Forgery){.round = 61, .arm = arm}),
                             61, ROUND_FAULT_OTHER_ARM);
            }
        }
        platform_free(&platform);
    }
}

/* The second row's lead is on either side of the edge of a tie, as on two CPUs. */
static void a_choice_that_rounding_could_tip_passes(void **state) {
    (void)state;
    const double leads[] = {0.8e-9, 1.2e-9, 1e-8};
    for (size_t index = 0; index < COUNT_OF(leads); index++) {
        Platform platform = {
            .lab = lab_start(SCHEDULE_OPTIMAL, (double[]){1, sqrt(1 + leads[index])}, 2, 1, 1)};
        platform_ask(&platform, (PlatformOrder){.tasks = 1, .arms_per_task = 1});
        const uint32_t arm = platform.lab.log.rounds[0].arm;
        assert_int_equal(arm, index > 0);
        Audit audit = audit_forged(&platform.lab.log, 3, (Forgery){.round = 1, .arm = 1 - arm});
        assert_int_equal(audit.outcome, index < 2 ? AUDIT_PASSED : AUDIT_FAILED);
        assert_int_equal(audit.near_ties, index < 2);
        audit_free(&audit);
        platform_free(&platform);
    }
}

static void drop_request(LoggedRequest *request) {
    *request = (LoggedRequest){0};
}

static void claim_later_method(LoggedRequest *request) {
    request->method++;
}

static void what_cannot_be_checked_never_passes(void **state) {
    (void)state;
    Platform platform = plain_platform(SCHEDULE_AUTO, 0);
    platform_ask(&platform, (PlatformOrder){.tasks = 5, .arms_per_task = 1});
    platform_ask(&platform, (PlatformOrder){.tasks = 7, .arms_per_task = 1});
    const ScheduleLog *const log = &platform.lab.log;
    void (*const changes[])(LoggedRequest *) = {
        [UNCHECKED_NO_REQUEST] = drop_request, [UNCHECKED_OTHER_METHOD] = claim_later_method};
    for (size_t reason = 0; reason < COUNT_OF(changes); reason++) {
        Audit audit =
            audit_forged(log, log->revision, (Forgery){1, NO_INDEX, NULL, changes[reason]});
        assert_int_equal(audit.outcome, AUDIT_UNCHECKED);
        assert_int_equal(audit.unchecked[reason], 5);
        assert_int_equal(audit.passed, 7);
        audit_free(&audit);
    }
    platform_free(&platform);

    Lab stream = lab_start(SCHEDULE_AUTO, NULL, 2, 1, 1);
    lab_ask(&stream, (RoundRequest){.kernel = (double[]){1, 2}});
    Audit audit = audit_of(&stream.log);
    assert_int_equal(audit.outcome, AUDIT_UNCHECKED);
    assert_int_equal(audit.unchecked[UNCHECKED_PER_ROUND_KERNEL], 1);
    audit_free(&audit);
    lab_free(&stream);
}

static void claim_whole_teams(LoggedRequest *request) {
    request->arms_per_task = ARMS;
}

static void claim_offer(LoggedRequest *request) {
    request->is_offer = true;
}

static void other_ways_to_cheat_are_caught(void **state) {
    (void)state;
    Platform platform = plain_platform(SCHEDULE_ROUND_ROBIN, 0);
    for (size_t round = 0; round < 3; round++) {
        platform_ask(&platform, (PlatformOrder){.tasks = 1, .arms_per_task = 1});
    }
    ScheduleLog *log = &platform.lab.log;
    expect_fault(audit_forged(log, log->revision, (Forgery){0, 0, NULL, claim_whole_teams}), 1,
                 ROUND_FAULT_TEAM);
    expect_fault(
        audit_forged(log, log->revision, (Forgery){0, log->rounds[0].arm, NULL, claim_offer}), 2,
        ROUND_FAULT_DECLINED_OFFER);
    log->settings.max_rounds = 2;
    expect_fault(audit_of(log), 3, ROUND_FAULT_OVER_BUDGET);
    platform_free(&platform);

    platform = plain_platform(SCHEDULE_JOHN, 2);
    platform_ask(&platform, (PlatformOrder){.tasks = 1, .arms_per_task = 1});
    const double dual[] = {1.01 * log->duals[0], 1.01 * log->duals[1]};
    expect_fault(audit_forged(log, log->revision, (Forgery){1, NO_INDEX, dual, NULL}), 1,
                 ROUND_FAULT_DUAL);
    expect_fault(audit_forged(log, log->revision, (Forgery){1, NO_INDEX, NULL, claim_offer}), 1,
                 ROUND_FAULT_REFUSED);
    platform_free(&platform);
}

static void claim_huge_teams(LoggedRequest *request) {
    request->arms_per_task = 3 * ARMS;
    request->rounds = 3 * ARMS;
}

static void join_one_task(Entry *entry, const void *context) {
    forge(entry, context);
    entry->id = entry->kind == ENTRY_ROUND ? text_of("the only task") : entry->id;
}

static void a_task_with_more_rounds_than_there_are_arms_is_caught(void **state) {
    (void)state;
    Platform platform = plain_platform(SCHEDULE_ROUND_ROBIN, 0);
    platform_ask(&platform, (PlatformOrder){.tasks = 3 * ARMS, .arms_per_task = 1});
    const ScheduleLog *const log = &platform.lab.log;
    ScheduleLog forged = log_edited(log, log->revision, join_one_task,
                                    &(Forgery){0, NO_INDEX, NULL, claim_huge_teams});
    const Audit audit = audit_of(&forged);
    assert_int_equal(audit.wrong, 3 * ARMS);
    expect_fault(audit, 1, ROUND_FAULT_REFUSED);
    log_free(&forged);
    platform_free(&platform);
}

static void discretion_is_summed_up_by_arm(void **state) {
    (void)state;
    Platform platform = plain_platform(SCHEDULE_ROUND_ROBIN, 0);
    platform_ask(&platform, (PlatformOrder){.tasks = ARMS, .arms_per_task = 1});
    const ScheduleLog *const log = &platform.lab.log;
    const uint32_t first = log->rounds[0].arm;
    const uint32_t middle = log->rounds[5].arm;
    const uint32_t last = log->rounds[ARMS - 1].arm;
    uint32_t allowed[ARMS] = {0};
    allowed[last] = ANY_ROUNDS;
    lab_append(&platform.lab, (Entry){.kind = ENTRY_RETIRE, .arm = middle});
    platform_ask(&platform, (PlatformOrder){.tasks = 26, .arms_per_task = 1, .allowed = allowed});
    lab_append(&platform.lab, (Entry){.kind = ENTRY_VOID, .round = 1});
    Audit audit = audit_of(log);
    assert_int_equal(audit.outcome, AUDIT_STEERED);
    assert_int_equal(audit.moved, 26);
    assert_int_equal(audit.arms[last].rounds, 27);
    assert_int_equal(audit.arms[last].steered_to, 26);
    assert_int_equal(audit.arms[first].steered_from, 26);
    assert_int_equal(audit.arms[first].voids, 1);
    assert_int_equal(audit.arms[middle].retirements, 1);
    assert_int_equal(audit.arms[middle].rounds_retired, 26);
    assert_false(audit.counterfactual.seed_draws_arms);
    for (uint32_t arm = 0; arm < ARMS; arm++) {
        const UnsteeredArm unsteered = audit.counterfactual.arms[arm];
        assert_int_equal(unsteered.pulls, arm == first ? 4 : 3);
        assert_int_equal(unsteered.least_pulls, unsteered.most_pulls);
    }
    audit_free(&audit);
    platform_free(&platform);

    platform = plain_platform(SCHEDULE_RANDOM, 0);
    platform_ask(&platform, (PlatformOrder){.tasks = 25 * ARMS, .arms_per_task = 1});
    audit = audit_of(log);
    assert_true(audit.counterfactual.seed_draws_arms);
    assert_int_equal(audit.counterfactual.arms[0].pulls, log->arms[0].pulls);
    assert_in_range(audit.counterfactual.arms[0].most_pulls, 30, 45);
    audit_free(&audit);
    platform_free(&platform);
}

/* So an audit need try no other seed there. */
static void a_seed_that_only_orders_the_arms_moves_few_rounds(void **state) {
    (void)state;
    const ScheduleKind schedules[] = {SCHEDULE_AUTO, SCHEDULE_ROUND_ROBIN, SCHEDULE_SPANNER};
    Random random = random_keyed(1, 0);
    double *const kernel = lab_gaussians((size_t)ARMS * 4, &random);
    for (size_t kind = 0; kind < 3 * COUNT_OF(schedules); kind++) {
        const size_t team = 1 + kind % 3;
        uint32_t first[ARMS];
        for (uint64_t seed = 0; seed < 16; seed++) {
            Lab lab = lab_start(schedules[kind / 3], kernel, ARMS, 4, seed);
            uint32_t taken[3];
            for (size_t round = 0; round < 606; round++) {
                taken[round % team] = lab_ask(&lab, (RoundRequest){.taken = taken,
                                                                   .taken_count = round % team,
                                                                   .arms_per_task = team});
            }
            for (size_t arm = 0; arm < ARMS; arm++) {
                first[arm] = seed == 0 ? lab.log.arms[arm].pulls : first[arm];
                assert_true(abs((int)lab.log.arms[arm].pulls - (int)first[arm]) <=
                            (team > 1 ? 2 : 1));
            }
            lab_free(&lab);
        }
    }
    free(kernel);
}

static void an_unsteered_log_is_its_own_counterfactual(void **state) {
    (void)state;
    for (ScheduleKind schedule = 0; schedule < 6; schedule++) {
        Platform platform = plain_platform(schedule, 3);
        platform_ask(&platform, (PlatformOrder){.tasks = 31, .arms_per_task = 1});
        Audit audit = audit_of(&platform.lab.log);
        Counterfactual rerun;
        Error error;
        lab_require(counterfactual_find(&platform.lab.log, false, &rerun, &error), &error);
        const bool only_orders = schedule == SCHEDULE_AUTO || schedule == SCHEDULE_ROUND_ROBIN ||
                                 schedule == SCHEDULE_SPANNER;
        assert_int_equal(audit.counterfactual.seeds_tried, only_orders ? 1 : 32);
        assert_memory_equal(audit.counterfactual.arms, rerun.arms, ARMS * sizeof *rerun.arms);
        free(rerun.arms);
        audit_free(&audit);
        platform_free(&platform);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(honest_logs_pass_and_one_changed_round_is_caught),
        cmocka_unit_test(an_exact_tie_is_no_excuse),
        cmocka_unit_test(a_seed_that_only_orders_the_arms_moves_few_rounds),
        cmocka_unit_test(an_unsteered_log_is_its_own_counterfactual),
        cmocka_unit_test(a_choice_that_rounding_could_tip_passes),
        cmocka_unit_test(what_cannot_be_checked_never_passes),
        cmocka_unit_test(other_ways_to_cheat_are_caught),
        cmocka_unit_test(a_task_with_more_rounds_than_there_are_arms_is_caught),
        cmocka_unit_test(discretion_is_summed_up_by_arm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
