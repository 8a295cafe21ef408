/* Replays the published method on a log, and sums up what that method left to the platform. */
#ifndef BLINDPICK_DESIGN_AUDIT_AUDIT_H
#define BLINDPICK_DESIGN_AUDIT_AUDIT_H

#include "common/design/audit/counterfactual.h"

typedef enum {
    AUDIT_PASSED,    /* every round was checked, and is what the method gives */
    AUDIT_UNCHECKED, /* none is wrong, but some could not be checked */
    AUDIT_STEERED,   /* none is wrong, but the platform's lists and offers decided most */
    AUDIT_FAILED
} AuditOutcome;

typedef enum {
    UNCHECKED_NO_REQUEST,       /* the log does not say what was asked for */
    UNCHECKED_OTHER_METHOD,     /* it was chosen by another version of the methods */
    UNCHECKED_PER_ROUND_KERNEL, /* the log has only the chosen arm's row */
    UNCHECKED_REASON_COUNT
} UncheckedReason;

typedef enum {
    ROUND_FAULT_NONE,
    ROUND_FAULT_OTHER_ARM,      /* the method gives `expected_arm` */
    ROUND_FAULT_DECLINED_OFFER, /* the method declines that offer */
    ROUND_FAULT_REFUSED,        /* the method refuses that request */
    ROUND_FAULT_DUAL,           /* the arm is right, but not the numbers published with it */
    ROUND_FAULT_TEAM,           /* its task has more arms than were asked for, or fewer */
    ROUND_FAULT_OVER_BUDGET
} RoundFault;

/* Their names in JSON, by enum value. */
extern const char *const AUDIT_OUTCOME_NAMES[];
extern const char *const UNCHECKED_REASON_NAMES[];
extern const char *const ROUND_FAULT_NAMES[];

/* What the platform did to one arm within the method's rules. Voided rounds count in each. */
typedef struct {
    uint32_t rounds;
    /* Checked rounds that it got only through `available` or as an offer, and those that it lost.
     */
    uint32_t steered_to;
    uint32_t steered_from;
    uint32_t offers; /* rounds for which it is said to have come asking */
    uint32_t voids;
    uint32_t retirements;
    uint32_t rounds_retired; /* that were published while it was retired */
    uint32_t price_changes;
} ArmDiscretion;

typedef struct {
    AuditOutcome outcome;
    /* Each round is one of these three. */
    size_t passed;
    size_t wrong;
    size_t unchecked[UNCHECKED_REASON_COUNT];
    size_t near_ties; /* of those passed, the ones that only another CPU's rounding explains */
    /* Also of those passed: the ones that followed a list marked as the requester's shortlist, and
     * the others that a list moved to another arm than the method's own, or an offer to one well
     * past its share. */
    size_t shortlisted;
    size_t moved;

    uint32_t first_wrong; /* a round, or 0 */
    RoundFault fault;
    uint32_t expected_arm; /* NO_INDEX but for ROUND_FAULT_OTHER_ARM */

    ArmDiscretion total; /* the sums, but the most of `rounds_retired` */
    ArmDiscretion *arms; /* one an arm */
    Counterfactual counterfactual;
} Audit;

/* It takes about as long as publishing the rounds did, a few times over. Release the audit with
 * audit_free, also after a failure. */
bool audit_log(const ScheduleLog *log, Audit *audit, Error *error);
void audit_free(Audit *audit);

#endif
