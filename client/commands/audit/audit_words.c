#include "client/commands/audit/audit_words.h"

#include "client/http/reply.h"
#include "common/base/memory.h"

#include <inttypes.h>

static const char *const UNCHECKED_CAUSES[UNCHECKED_REASON_COUNT] = {
    [UNCHECKED_NO_REQUEST] = "the log does not say what was asked for, since it began in format 1",
    [UNCHECKED_OTHER_METHOD] = "another release's methods made the choice",
    [UNCHECKED_PER_ROUND_KERNEL] = "with a kernel every round, the log has only the chosen row",
};

static const char *const FAULT_CLAUSES[] = {
    [ROUND_FAULT_DECLINED_OFFER] = "whose offer the method declines",
    [ROUND_FAULT_REFUSED] = "on a request that the method refuses",
    [ROUND_FAULT_DUAL] = "rightly, but the dual published with it is wrong",
    [ROUND_FAULT_TEAM] = "on a task that has more or fewer arms than were asked for",
    [ROUND_FAULT_OVER_BUDGET] = "past the budget",
};

static const char *name_of(const ScheduleLog *log, uint32_t arm) {
    return ids_get(&log->arm_ids, arm).data;
}

static void say_first_wrong(Buffer *out, const ScheduleLog *log, const Audit *audit) {
    buffer_printf(out,
                  "Round %" PRIu32 " is the first that is not what the method gives: it went "
                  "to '%s', ",
                  audit->first_wrong, name_of(log, log->rounds[audit->first_wrong - 1].arm));
    if (audit->fault == ROUND_FAULT_OTHER_ARM) {
        buffer_printf(out, "where %s gives '%s'", SCHEDULE_NAMES[log->settings.schedule],
                      name_of(log, audit->expected_arm));
    } else {
        buffer_add_string(out, FAULT_CLAUSES[audit->fault]);
    }
    buffer_printf(out, ". In all, %zu of %zu round%s %s wrong.", audit->wrong, log->round_count,
                  plural(log->round_count), audit->wrong == 1 ? "is" : "are");
}

static void say_outcome(Buffer *out, const ScheduleLog *log, const Audit *audit) {
    if (audit->outcome == AUDIT_FAILED) {
        say_first_wrong(out, log, audit);
    } else if (audit->outcome == AUDIT_STEERED) {
        buffer_printf(out,
                      "Lists of available arms or offers, not the method, decided who was tried "
                      "in %zu of %zu round%s. No round breaks the method's rules, but unless the "
                      "lists were yours, the choice was the platform's.",
                      audit->moved, log->round_count, plural(log->round_count));
    } else if (audit->outcome == AUDIT_UNCHECKED) {
        buffer_printf(out, "Only %zu of %zu round%s could be checked%s.", audit->passed,
                      log->round_count, plural(log->round_count),
                      audit->passed > 0 ? ", and none of those is wrong" : "");
    } else if (log->round_count == 0) {
        buffer_add_string(out, "There are no rounds yet.");
    } else {
        buffer_printf(out,
                      "Every round is what the method gives: %zu of %zu, under the schedule %s.",
                      audit->passed, log->round_count, SCHEDULE_NAMES[log->settings.schedule]);
    }
    if (audit->shortlisted > 0) {
        buffer_printf(out, " %zu round%s followed lists marked as the requester's shortlists.",
                      audit->shortlisted, plural(audit->shortlisted));
    }
    for (size_t reason = 0; reason < UNCHECKED_REASON_COUNT; reason++) {
        const size_t count = audit->unchecked[reason];
        if (count > 0) {
            buffer_printf(out, " %zu round%s unchecked: %s.", count, count == 1 ? " is" : "s are",
                          UNCHECKED_CAUSES[reason]);
        }
    }
    if (audit->near_ties > 0) {
        buffer_printf(out, " Another processor's rounding explains %zu near tie%s.",
                      audit->near_ties, plural(audit->near_ties));
    }
}

static uint32_t count_at(const Audit *audit, uint32_t arm, size_t member) {
    return *(const uint32_t *)((const char *)&audit->arms[arm] + member);
}

/* Names the arm that has the most of that member of ArmDiscretion. */
static void say_most(Buffer *out, const ScheduleLog *log, const Audit *audit, size_t member) {
    uint32_t most = 0;
    for (uint32_t arm = 1; arm < log->arm_count; arm++) {
        most = count_at(audit, arm, member) > count_at(audit, most, member) ? arm : most;
    }
    buffer_printf(out, "'%s' (%" PRIu32 ")", name_of(log, most), count_at(audit, most, member));
}

static void say_steering(Buffer *out, const ScheduleLog *log, const Audit *audit) {
    const ArmDiscretion *const total = &audit->total;
    buffer_printf(out,
                  "Lists of available arms, or offers, steered %" PRIu32 " of %zu checked "
                  "round%s to another arm, most often to ",
                  total->steered_to, audit->passed, plural(audit->passed));
    say_most(out, log, audit, offsetof(ArmDiscretion, steered_to));
    if (total->steered_from > 0) {
        buffer_add_string(out, " and away from ");
        say_most(out, log, audit, offsetof(ArmDiscretion, steered_from));
    }
    buffer_add_string(out, ".");
}

static void say_deeds(AuditWords *words, const ScheduleLog *log, const Audit *audit) {
    const ArmDiscretion *const total = &audit->total;
    const struct {
        const char *label;
        uint32_t count;
        size_t member;
    } deeds[] = {
        {"Rounds given on an offer", total->offers, offsetof(ArmDiscretion, offers)},
        {"Rounds voided", total->voids, offsetof(ArmDiscretion, voids)},
        {"Retirements", total->retirements, offsetof(ArmDiscretion, retirements)},
        {"Changes of price", total->price_changes, offsetof(ArmDiscretion, price_changes)},
    };
    _Static_assert(COUNT_OF(deeds) + 2 <= MOST_AUDIT_NOTES, "with the steering and the seed");
    if (total->steered_to > 0) {
        say_steering(&words->notes[words->note_count++], log, audit);
    }
    for (size_t i = 0; i < COUNT_OF(deeds); i++) {
        if (deeds[i].count > 0) {
            Buffer *const note = &words->notes[words->note_count++];
            buffer_printf(note, "%s: %" PRIu32 ", the most for ", deeds[i].label, deeds[i].count);
            say_most(note, log, audit, deeds[i].member);
            buffer_add_string(note, ".");
        }
    }
    if (words->note_count == 0) {
        buffer_add_string(&words->notes[words->note_count++],
                          audit->outcome == AUDIT_PASSED
                              ? "No round was steered or voided, and no arm was retired."
                              : "No round was voided, no arm was retired, and no round that passed "
                                "was steered.");
    }
}

static void say_seed(Buffer *out, const ScheduleLog *log, const Counterfactual *others) {
    buffer_printf(
        out, "The seed, %" PRIu64 ", may be of the platform's choosing. %s", log->settings.seed,
        others->seed_draws_arms
            ? "It draws the arms, so a platform that tries many seeds can favour one."
        : log->settings.pooled ? "On a pool it also varies the arms' shares, to spread the work."
                               : "It only orders arms that are due together, and picks partners.");
    if (others->seeds_tried < 2) {
        return;
    }
    uint32_t widest = 0;
    for (size_t arm = 0; arm < log->arm_count; arm++) {
        const uint32_t range = others->arms[arm].most_pulls - others->arms[arm].least_pulls;
        widest = range > widest ? range : widest;
    }
    buffer_printf(out, " Over %zu seeds, an arm's rounds differ by at most %" PRIu32 ".",
                  others->seeds_tried, widest);
}

bool audit_words_make(const ScheduleLog *log, const Audit *audit, AuditWords *words, Error *error) {
    *words = (AuditWords){0};
    say_outcome(&words->summary, log, audit);
    say_deeds(words, log, audit);
    say_seed(&words->notes[words->note_count++], log, &audit->counterfactual);
    bool ok = buffer_ok(&words->summary, error);
    for (size_t note = 0; ok && note < words->note_count; note++) {
        ok = buffer_ok(&words->notes[note], error);
    }
    return ok;
}

void audit_words_free(AuditWords *words) {
    buffer_free(&words->summary);
    for (size_t note = 0; note < words->note_count; note++) {
        buffer_free(&words->notes[note]);
    }
}
