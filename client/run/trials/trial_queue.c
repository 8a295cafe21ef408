#include "client/run/trials/trial_queue.h"

#include "client/run/arm_patterns.h"
#include "common/base/clock.h"

#include <math.h>

static const double LONGEST_WAIT_SECONDS = 300;

static bool read_group(const char *text, const IdTable *arms, JobGroup *group, Error *error) {
    const char *const equals = strrchr(text, '=');
    if (equals == NULL || !options_read_count(equals + 1, 1, MOST_JOBS, &group->most, error)) {
        return FAIL(
            error, ERROR_INVALID,
            "--group-jobs takes arms and a number from 1 to %d, as in gpt-*=2, not '%.256s'",
            MOST_JOBS, text);
    }
    group->members = memory_new(arms->count, sizeof *group->members, error);
    return group->members != NULL &&
           arm_patterns_mark("--group-jobs", (Text){text, (size_t)(equals - text)}, arms,
                             group->members, error);
}

bool trial_queue_open(TrialQueue *queue, const Plan *plan, const Pacing *pacing, Error *error) {
    *queue = (TrialQueue){plan, pacing,
                          .arms = memory_new(plan->log->arm_count, sizeof *queue->arms, error),
                          .next_late = plan->first_late_slot};
    bool ok = queue->arms != NULL;
    for (size_t i = 0; ok && i < pacing->group_jobs.count; i++) {
        ok = read_group(pacing->group_jobs.items[i], &plan->log->arm_ids, &queue->groups[i], error);
    }
    return ok;
}

static void skip_settled(const Plan *plan, size_t *next, size_t end) {
    while (*next < end && !plan->slots[*next].is_due) {
        ++*next;
    }
}

/* Rounds that were drawn before an arm was added lack it. They are mixed with the later ones, so
 * that the newcomer does not wait for them all. */
uint32_t trial_queue_peek(TrialQueue *queue) {
    const Plan *const plan = queue->plan;
    const size_t early = plan->first_late_slot;
    const size_t late = plan->slot_count - early;
    skip_settled(plan, &queue->next_early, early);
    skip_settled(plan, &queue->next_late, plan->slot_count);
    if (queue->next_late == plan->slot_count) {
        return queue->next_early < early ? (uint32_t)queue->next_early : NO_INDEX;
    }
    const bool is_early_behind = queue->next_early * late < (queue->next_late - early) * early;
    return (uint32_t)(is_early_behind ? queue->next_early : queue->next_late);
}

void trial_queue_admit(TrialQueue *queue, uint32_t slot) {
    ++*(slot < queue->plan->first_late_slot ? &queue->next_early : &queue->next_late);
    queue->waiting[queue->waiting_count++] = slot;
}

static bool is_free(const TrialQueue *queue, uint32_t arm, double now) {
    const ArmPace *const pace = &queue->arms[arm];
    /* One trial is enough to find out whether a provider is willing again. */
    const uint64_t most = pace->last_wait > 0 ? 1 : queue->pacing->arm_jobs;
    bool is_held =
        pace->is_given_up || now < pace->not_before || (most > 0 && pace->running >= most);
    for (size_t i = 0; i < queue->pacing->group_jobs.count; i++) {
        const JobGroup *const group = &queue->groups[i];
        is_held |= group->members[arm] && group->running >= group->most;
    }
    return !is_held;
}

uint32_t trial_queue_find_ready(const TrialQueue *queue) {
    const double now = clock_seconds();
    for (size_t i = 0; i < queue->waiting_count; i++) {
        if (is_free(queue, queue->plan->slots[queue->waiting[i]].arm, now)) {
            return queue->waiting[i];
        }
    }
    return NO_INDEX;
}

bool trial_queue_has_free_arm(const TrialQueue *queue) {
    const double now = clock_seconds();
    for (uint32_t arm = 0; arm < queue->plan->log->arm_count; arm++) {
        if (queue->plan->arms[arm].is_wanted && is_free(queue, arm, now)) {
            return true;
        }
    }
    return false;
}

static ArmPace *count_job(TrialQueue *queue, uint32_t slot, bool starts) {
    const uint32_t arm = queue->plan->slots[slot].arm;
    ArmPace *const pace = &queue->arms[arm];
    pace->running = starts ? pace->running + 1 : pace->running - 1;
    for (JobGroup *group = queue->groups; group < queue->groups + queue->pacing->group_jobs.count;
         group++) {
        if (group->members[arm]) {
            group->running = starts ? group->running + 1 : group->running - 1;
        }
    }
    return pace;
}

void trial_queue_start(TrialQueue *queue, uint32_t slot) {
    size_t place = 0;
    while (queue->waiting[place] != slot) {
        place++;
    }
    memmove(queue->waiting + place, queue->waiting + place + 1,
            (--queue->waiting_count - place) * sizeof *queue->waiting);
    count_job(queue, slot, true);
}

void trial_queue_finish(TrialQueue *queue, uint32_t slot) {
    count_job(queue, slot, false)->last_wait = 0;
}

void trial_queue_defer(TrialQueue *queue, uint32_t slot, double started) {
    const Pacing *const pacing = queue->pacing;
    ArmPace *const pace = count_job(queue, slot, false);
    memmove(queue->waiting + 1, queue->waiting, queue->waiting_count++ * sizeof *queue->waiting);
    queue->waiting[0] = slot;
    if (started < pace->not_before && pace->last_wait > 0) {
        return; /* it ran beside the trial that began this wait */
    }
    const double now = clock_seconds();
    pace->refused_since = pace->last_wait > 0 ? pace->refused_since : now;
    pace->is_given_up = now - pace->refused_since >= pacing->max_wait;
    pace->last_wait = fmax(pacing->retry_wait, fmin(2 * pace->last_wait, LONGEST_WAIT_SECONDS));
    pace->not_before = now + pace->last_wait;
}

double trial_queue_next_wait(const TrialQueue *queue) {
    double soonest = INFINITY;
    for (size_t i = 0; i < queue->waiting_count; i++) {
        const ArmPace *const pace = &queue->arms[queue->plan->slots[queue->waiting[i]].arm];
        soonest = pace->is_given_up ? soonest : fmin(soonest, pace->not_before);
    }
    return soonest - clock_seconds();
}

void trial_queue_free(TrialQueue *queue) {
    free(queue->arms);
    for (size_t i = 0; i < COUNT_OF(queue->groups); i++) {
        free(queue->groups[i].members);
    }
}
