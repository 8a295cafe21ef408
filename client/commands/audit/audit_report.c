#include "client/commands/audit/audit_report.h"

#include "client/commands/audit/audit_words.h"
#include "client/http/log_fetch.h"
#include "common/linalg/linalg.h"

static void put_first_wrong(JsonWriter *json, const ScheduleLog *log, const Audit *audit) {
    if (audit->first_wrong == 0) {
        json_put_null(json, "first_wrong");
        return;
    }
    json_begin_object(json, "first_wrong");
    schedule_write_round(json, log, audit->first_wrong);
    json_put_string(json, "fault", ROUND_FAULT_NAMES[audit->fault]);
    json_put_text(json, "expected_arm",
                  audit->expected_arm == NO_INDEX ? text_of(NULL)
                                                  : ids_get(&log->arm_ids, audit->expected_arm));
    json_end_object(json);
}

static void put_counts(JsonWriter *json, const ScheduleLog *log, const Audit *audit) {
    json_put_count(json, "rounds", log->round_count);
    json_put_count(json, "passed", audit->passed);
    json_put_count(json, "wrong", audit->wrong);
    json_put_count(json, "unchecked", log->round_count - audit->passed - audit->wrong);
    json_put_count(json, "near_ties", audit->near_ties);
    json_put_count(json, "moved", audit->moved);
    json_put_count(json, "shortlisted", audit->shortlisted);
    json_begin_object(json, "unchecked_by_reason");
    for (size_t reason = 0; reason < UNCHECKED_REASON_COUNT; reason++) {
        json_put_count(json, UNCHECKED_REASON_NAMES[reason], audit->unchecked[reason]);
    }
    json_end_object(json);
}

static void put_deeds(JsonWriter *json, const ArmDiscretion *arm) {
    json_put_count(json, "rounds", arm->rounds);
    json_put_count(json, "steered_to", arm->steered_to);
    json_put_count(json, "steered_from", arm->steered_from);
    json_put_count(json, "offers", arm->offers);
    json_put_count(json, "voids", arm->voids);
    json_put_count(json, "retirements", arm->retirements);
    json_put_count(json, "rounds_retired", arm->rounds_retired);
    json_put_count(json, "price_changes", arm->price_changes);
}

static void put_unsteered(JsonWriter *json, const Counterfactual *counterfactual, uint32_t arm) {
    if (counterfactual->arms == NULL) {
        json_put_null(json, "unsteered");
        return;
    }
    json_begin_object(json, "unsteered");
    json_put_count(json, "pulls", counterfactual->arms[arm].pulls);
    json_put_count(json, "least", counterfactual->arms[arm].least_pulls);
    json_put_count(json, "most", counterfactual->arms[arm].most_pulls);
    json_end_object(json);
}

static void put_arms(JsonWriter *json, const ScheduleLog *log, const Audit *audit) {
    json_begin_array(json, "arms");
    for (uint32_t arm = 0; arm < log->arm_count; arm++) {
        json_begin_object(json, NULL);
        json_put_text(json, "arm", ids_get(&log->arm_ids, arm));
        put_deeds(json, &audit->arms[arm]);
        put_unsteered(json, &audit->counterfactual, arm);
        json_end_object(json);
    }
    json_end_array(json);
}

static void put_discretion(JsonWriter *json, const ScheduleLog *log, const Audit *audit,
                           const AuditWords *words, bool lists_arms) {
    json_begin_object(json, "discretion");
    json_begin_array(json, "notes");
    for (size_t note = 0; note < words->note_count; note++) {
        json_put_text(json, NULL, buffer_text(&words->notes[note]));
    }
    json_end_array(json);
    json_put_count(json, "seeds_tried", audit->counterfactual.seeds_tried);
    json_put_flag(json, "seed_draws_arms", audit->counterfactual.seed_draws_arms);
    json_begin_object(json, "total");
    put_deeds(json, &audit->total);
    json_end_object(json);
    if (lists_arms) {
        put_arms(json, log, audit);
    }
    json_end_object(json);
}

bool audit_report_write(Buffer *out, const char *source, const ScheduleCopy *copy,
                        const Audit *audit, bool lists_arms, Error *error) {
    const ScheduleLog *const log = &copy->log;
    AuditWords words;
    const bool ok = audit_words_make(log, audit, &words, error);
    if (ok) {
        JsonWriter json = json_writer(out);
        json_begin_object(&json, NULL);
        json_put_string(&json, "verdict", AUDIT_OUTCOME_NAMES[audit->outcome]);
        json_put_text(&json, "summary", buffer_text(&words.summary));
        json_put_string(&json, "source", source);
        json_put_string(&json, "id", copy->id);
        json_put_count(&json, "revision", log->revision);
        put_counts(&json, log, audit);
        put_first_wrong(&json, log, audit);
        put_discretion(&json, log, audit, &words, lists_arms);
        json_end_object(&json);
    }
    audit_words_free(&words);
    return ok && buffer_ok(out, error);
}

bool audit_report_of_copy(Remote *recommender, const char *name, Buffer *out, Error *error) {
    linalg_setup();
    ScheduleCopy copy = {0};
    Audit audit = {0};
    const bool ok = linalg_reserve(1, error) && log_fetch(recommender, name, &copy, error) &&
                    audit_log(&copy.log, &audit, error) &&
                    audit_report_write(out, recommender->role, &copy, &audit, false, error);
    audit_free(&audit);
    log_free(&copy.log);
    return ok;
}
