/* Each round is judged against the rounds that were published before it, not those that should have
 * been. So one wrong or unchecked round does not condemn the rest. */
#include "common/design/audit/audit.h"

#include "common/base/arena.h"
#include "common/base/memory.h"
#include "common/design/scheduler.h"
#include "common/schedule/budget.h"
#include "common/schedule/request_cursor.h"

#include <math.h>

const char *const AUDIT_OUTCOME_NAMES[] = {"passed", "unchecked", "steered", "failed"};
const char *const UNCHECKED_REASON_NAMES[] = {"no_request", "other_method", "per_round_kernel"};
const char *const ROUND_FAULT_NAMES[] = {"none", "other_arm", "declined_offer", "refused",
                                         "dual", "team",      "over_budget"};

/* Of a dual's length, with each column weighed by its features. Rounding leaves that much only of a
 * kernel at the edge of losing a rank. */
static const double DUAL_TOLERANCE = 1e-5;

/* Arms come asking in no order, so an offer has moved a round only where its arm already had more
 * than one round beyond this many times its share. */
static const double OFFER_MOST_LEAD = 1.5;

typedef struct {
    const ScheduleLog *source;
    Audit *audit;
    ScheduleLog log; /* the entries before the one in hand, less their requests and tasks */
    Scheduler *scheduler;
    /* For the same requests less their lists and offers, so that each keeps its work. */
    Scheduler *unsteered;
    RequestCursor cursor;
    Arena arena;
    bool is_offer_in_share; /* of the round in hand */
    uint32_t *pull_limits;
    uint32_t *retired_since; /* the round count, for each arm that is retired */
    double *column_sizes;
    /* The arms of a task's rounds through `taken_through`, or 0 where a void may have taken one. */
    uint32_t taken[LIMIT_ARMS_PER_TASK];
    size_t taken_count;
    uint32_t taken_through;
} Auditor;

static bool measure_columns(Auditor *auditor, Error *error) {
    const ScheduleLog *const source = auditor->source;
    const size_t width = log_dual_width(source);
    auditor->column_sizes = ARENA_NEW(&auditor->arena, double, width);
    double *const row = ARENA_NEW(&auditor->arena, double, width);
    if (!arena_ok(&auditor->arena, error)) {
        return false;
    }
    for (uint32_t arm = 0; width > 0 && arm < source->arm_count; arm++) {
        row[0] = 1; /* unrelated arms have no row, and a dual of one number */
        log_feature_row(source, arm, row);
        for (size_t column = 0; column < width; column++) {
            auditor->column_sizes[column] = fmax(auditor->column_sizes[column], fabs(row[column]));
        }
    }
    return true;
}

static bool duals_agree(const Auditor *auditor, const double *published, const double *expected) {
    double difference = 0;
    double length = 0;
    for (size_t column = 0; column < log_dual_width(auditor->source); column++) {
        difference += fabs(published[column] - expected[column]) * auditor->column_sizes[column];
        length += fabs(expected[column]) * auditor->column_sizes[column];
    }
    return difference <= DUAL_TOLERANCE * length;
}

/* Lists the arms that have the round's task, oldest first. False where they leave no room. */
static bool find_taken(Auditor *auditor, uint32_t round, RoundRequest *request) {
    const Round *const rounds = auditor->log.rounds;
    const Round *const linked = auditor->source->rounds;
    const uint32_t last = linked[round - 1].previous_of_task;
    size_t count = 0;
    uint32_t known = last;
    for (; known != 0 && known != auditor->taken_through && count < request->arms_per_task;
         known = linked[known - 1].previous_of_task) {
        count += !rounds[known - 1].voided;
    }
    count += known == 0 ? 0 : auditor->taken_count;
    if (count > 0 && count >= request->arms_per_task) {
        return false;
    }
    request->taken = auditor->taken;
    request->taken_count = auditor->taken_count = count;
    auditor->taken_through = last;
    for (uint32_t earlier = last; earlier != known;
         earlier = linked[earlier - 1].previous_of_task) {
        if (!rounds[earlier - 1].voided) {
            auditor->taken[--count] = rounds[earlier - 1].arm;
        }
    }
    return true;
}

/* But for offers, a request fills each task that it starts. Otherwise a platform could claim any
 * size of team, and keep the one member that it wants. The log may end anywhere. */
static bool is_team_continued(const Auditor *auditor, uint32_t round, const RoundBasis *basis,
                              const RoundRequest *request) {
    const ScheduleLog *const source = auditor->source;
    const uint64_t next = auditor->log.revision + 1;
    if (request->is_offer || request->taken_count + 1 >= request->arms_per_task) {
        return true;
    }
    return basis->rounds_left > 1 && source->rounds[round - 1].task != NO_INDEX &&
           (next == source->revision || (source->entries[next].kind == ENTRY_ROUND &&
                                         source->rounds[round].previous_of_task == round));
}

static RoundRequest request_of(Auditor *auditor, const Entry *entry, const RoundBasis *basis) {
    const ScheduleLog *const log = &auditor->log;
    const bool is_fresh =
        entry->round == basis->first_round || log->entries[log->revision - 1].kind != ENTRY_ROUND;
    for (size_t arm = 0; basis->counts != NULL && is_fresh && arm < log->arm_count; arm++) {
        const uint64_t limit = (uint64_t)log->arms[arm].pulls + basis->counts[arm];
        auditor->pull_limits[arm] = limit < UINT32_MAX ? (uint32_t)limit : UINT32_MAX;
    }
    return (RoundRequest){
        .available = basis->available,
        .pull_limits = basis->counts == NULL ? NULL : auditor->pull_limits,
        .arms_per_task = basis->request.arms_per_task,
        .is_offer = basis->request.is_offer,
        .offered = entry->arm,
        .declines = basis->request.declines,
    };
}

static bool is_refusal(const Error *error) {
    return error->kind == ERROR_NO_ARM_AVAILABLE || error->kind == ERROR_UNSUPPORTED;
}

static RoundFault fault_of(const Auditor *auditor, const Entry *entry, const Choice *choice) {
    if (choice->declined) {
        return ROUND_FAULT_DECLINED_OFFER;
    }
    if (choice->arm != entry->arm) {
        return ROUND_FAULT_OTHER_ARM;
    }
    return duals_agree(auditor, entry->dual, choice->dual) ? ROUND_FAULT_NONE : ROUND_FAULT_DUAL;
}

static bool is_in_share(const ScheduleLog *log, const double *weights, uint32_t offered) {
    double pulls = 0;
    double weight = 0;
    for (size_t arm = 0; arm < log->arm_count; arm++) {
        pulls += log->arms[arm].retired ? 0 : log->arms[arm].pulls;
        weight += log->arms[arm].retired ? 0 : weights[arm];
    }
    return log->arms[offered].pulls <= 1 + OFFER_MOST_LEAD * pulls * weights[offered] / weight;
}

static bool judge_choice(Auditor *auditor, const Entry *entry, const RoundRequest *request,
                         RoundFault *fault, uint32_t *expected_arm, Error *error) {
    Choice choice;
    if (!scheduler_choose(auditor->scheduler, &auditor->log, request, &choice, error)) {
        *fault = ROUND_FAULT_REFUSED;
        return is_refusal(error);
    }
    *fault = fault_of(auditor, entry, &choice);
    auditor->is_offer_in_share = request->available == NULL && choice.weights != NULL &&
                                 is_in_share(&auditor->log, choice.weights, entry->arm);
    *expected_arm = *fault == ROUND_FAULT_OTHER_ARM ? choice.arm : NO_INDEX;
    if (*fault == ROUND_FAULT_NONE || *fault == ROUND_FAULT_DUAL) {
        return true;
    }
    if (!scheduler_choose_leaning(auditor->scheduler, &auditor->log, request, entry->arm, &choice,
                                  error)) {
        return is_refusal(error);
    }
    if (fault_of(auditor, entry, &choice) == ROUND_FAULT_NONE) {
        *fault = ROUND_FAULT_NONE;
        auditor->audit->near_ties++;
    }
    return true;
}

static bool count_steering(Auditor *auditor, uint32_t arm, const RoundRequest *request,
                           Error *error) {
    if (request->available == NULL && !request->is_offer) {
        return true;
    }
    const RoundRequest plain = {.taken = request->taken,
                                .taken_count = request->taken_count,
                                .arms_per_task = request->arms_per_task,
                                .skips_dual = true};
    Choice choice;
    if (!scheduler_choose(auditor->unsteered, &auditor->log, &plain, &choice, error)) {
        auditor->audit->arms[arm].steered_to++;
        return is_refusal(error);
    }
    auditor->audit->arms[arm].steered_to += choice.arm != arm;
    auditor->audit->arms[choice.arm].steered_from += choice.arm != arm;
    return true;
}

static bool check_round(Auditor *auditor, const Entry *entry, const RoundBasis *basis,
                        Error *error) {
    Audit *const audit = auditor->audit;
    const ScheduleLog *const log = &auditor->log;
    RoundRequest request = request_of(auditor, entry, basis);
    RoundFault fault = ROUND_FAULT_NONE;
    uint32_t expected_arm = NO_INDEX;
    if (!find_taken(auditor, entry->round, &request) ||
        !is_team_continued(auditor, entry->round, basis, &request)) {
        fault = ROUND_FAULT_TEAM;
    } else if (!judge_choice(auditor, entry, &request, &fault, &expected_arm, error)) {
        return false;
    }
    if (fault == ROUND_FAULT_NONE &&
        !budget_fits(log, 1, log->prices == NULL ? 0 : log->prices[entry->arm])) {
        fault = ROUND_FAULT_OVER_BUDGET;
    }
    if (fault == ROUND_FAULT_NONE) {
        audit->passed++;
        const uint32_t won_before = audit->arms[entry->arm].steered_to;
        const bool ok = count_steering(auditor, entry->arm, &request, error);
        if (basis->request.is_shortlist) {
            audit->shortlisted++;
        } else if (!auditor->is_offer_in_share) {
            audit->moved += audit->arms[entry->arm].steered_to - won_before;
        }
        return ok;
    }
    if (audit->wrong++ == 0) {
        audit->first_wrong = entry->round;
        audit->fault = fault;
        audit->expected_arm = expected_arm;
    }
    return true;
}

static bool audit_round(Auditor *auditor, const Entry *entry, Error *error) {
    Audit *const audit = auditor->audit;
    RoundBasis basis;
    if (!request_cursor_at(&auditor->cursor, auditor->source, entry->round, &basis, error)) {
        return false;
    }
    audit->arms[entry->arm].rounds++;
    audit->arms[entry->arm].offers += basis.request.is_offer;
    if (auditor->log.settings.kernel == KERNEL_PER_ROUND) {
        audit->unchecked[UNCHECKED_PER_ROUND_KERNEL]++;
    } else if (!basis.is_known) {
        audit->unchecked[UNCHECKED_NO_REQUEST]++;
    } else if (basis.request.method != SCHEDULER_METHOD_VERSION) {
        audit->unchecked[UNCHECKED_OTHER_METHOD]++;
    } else {
        return check_round(auditor, entry, &basis, error);
    }
    return true;
}

static void end_retirement(const Auditor *auditor, uint32_t arm) {
    auditor->audit->arms[arm].rounds_retired +=
        (uint32_t)auditor->log.round_count - auditor->retired_since[arm];
}

static void count_change(const Auditor *auditor, const Entry *entry) {
    ArmDiscretion *const arms = auditor->audit->arms;
    if (entry->kind == ENTRY_VOID) {
        arms[auditor->log.rounds[entry->round - 1].arm].voids++;
    } else if (entry->kind == ENTRY_PRICE) {
        arms[entry->arm].price_changes++;
    } else if (entry->kind == ENTRY_RETIRE) {
        arms[entry->arm].retirements++;
        auditor->retired_since[entry->arm] = (uint32_t)auditor->log.round_count;
    } else if (entry->kind == ENTRY_RESTORE) {
        end_retirement(auditor, entry->arm);
    }
}

/* Workers come and go on any platform, so some moved rounds are no fault. Where they are the
 * greater part, the method was left to approve of the platform's choices. */
static AuditOutcome outcome_of(const Audit *audit) {
    if (audit->wrong > 0) {
        return AUDIT_FAILED;
    }
    if (2 * audit->moved > audit->passed - audit->shortlisted) {
        return AUDIT_STEERED;
    }
    return audit->passed < audit->total.rounds ? AUDIT_UNCHECKED : AUDIT_PASSED;
}

static void sum_up(const Auditor *auditor) {
    Audit *const audit = auditor->audit;
    ArmDiscretion *const total = &audit->total;
    for (uint32_t index = 0; index < auditor->log.arm_count; index++) {
        if (auditor->log.arms[index].retired) {
            end_retirement(auditor, index);
        }
        const ArmDiscretion *const arm = &audit->arms[index];
        total->rounds += arm->rounds;
        total->steered_to += arm->steered_to;
        total->steered_from += arm->steered_from;
        total->offers += arm->offers;
        total->voids += arm->voids;
        total->retirements += arm->retirements;
        total->price_changes += arm->price_changes;
        total->rounds_retired = arm->rounds_retired > total->rounds_retired ? arm->rounds_retired
                                                                            : total->rounds_retired;
    }
    audit->outcome = outcome_of(audit);
}

static bool replay(Auditor *auditor, Error *error) {
    for (uint64_t revision = 1; revision <= auditor->source->revision; revision++) {
        Entry entry = log_entry(auditor->source, revision);
        count_change(auditor, &entry);
        auditor->taken_through = entry.kind == ENTRY_VOID ? 0 : auditor->taken_through;
        entry.request = (LoggedRequest){0};
        entry.id = entry.kind == ENTRY_ROUND ? text_of(NULL) : entry.id;
        if ((entry.kind == ENTRY_ROUND && !audit_round(auditor, &entry, error)) ||
            !log_append(&auditor->log, &entry, error)) {
            return false;
        }
    }
    sum_up(auditor);
    return true;
}

static bool is_unsteered(const Audit *audit) {
    const ArmDiscretion *const total = &audit->total;
    return audit->outcome == AUDIT_PASSED && total->steered_to == 0 && total->offers == 0 &&
           total->voids == 0 && total->retirements == 0;
}

bool audit_log(const ScheduleLog *log, Audit *audit, Error *error) {
    *audit = (Audit){.outcome = AUDIT_UNCHECKED,
                     .expected_arm = NO_INDEX,
                     .arms = memory_new(log->arm_count, sizeof *audit->arms, error)};
    Auditor auditor = {.source = log,
                       .audit = audit,
                       .log = log_start(&log->settings),
                       .scheduler = scheduler_new(error),
                       .unsteered = scheduler_new(error)};
    auditor.pull_limits = ARENA_NEW(&auditor.arena, uint32_t, log->arm_count);
    auditor.retired_since = ARENA_NEW(&auditor.arena, uint32_t, log->arm_count);
    const bool ok = audit->arms != NULL && auditor.scheduler != NULL && auditor.unsteered != NULL &&
                    measure_columns(&auditor, error) && replay(&auditor, error);
    scheduler_free(auditor.scheduler);
    scheduler_free(auditor.unsteered);
    request_cursor_free(&auditor.cursor);
    arena_free(&auditor.arena);
    log_free(&auditor.log);
    return ok && counterfactual_find(log, is_unsteered(audit), &audit->counterfactual, error);
}

void audit_free(Audit *audit) {
    free(audit->arms);
    free(audit->counterfactual.arms);
    *audit = (Audit){0};
}
