#include "client/commands/audit/audit_print.h"

#include "client/commands/audit/audit_words.h"
#include "client/terminal/terminal.h"
#include "common/base/memory.h"

#include <inttypes.h>

typedef struct {
    uint32_t arm;
    uint32_t rounds;
    uint64_t deeds;
} AuditRow;

static int by_deeds_then_rounds(const void *left, const void *right) {
    const AuditRow *const a = left;
    const AuditRow *const b = right;
    if (a->deeds != b->deeds) {
        return a->deeds > b->deeds ? -1 : 1;
    }
    if (a->rounds != b->rounds) {
        return a->rounds > b->rounds ? -1 : 1;
    }
    return a->arm < b->arm ? -1 : 1;
}

static void add_row(TextGrid *grid, const ScheduleLog *log, const Audit *audit, uint32_t index) {
    const ArmDiscretion *const arm = &audit->arms[index];
    const uint32_t counts[] = {arm->rounds, arm->steered_to, arm->steered_from,
                               arm->offers, arm->voids,      arm->rounds_retired};
    text_grid_text(grid, ids_get(&log->arm_ids, index));
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        text_grid_printf(grid, "%" PRIu32, counts[i]);
    }
    if (audit->counterfactual.arms == NULL) {
        text_grid_text(grid, text_of("-"));
        return;
    }
    const UnsteeredArm *const alone = &audit->counterfactual.arms[index];
    if (alone->least_pulls == alone->most_pulls) {
        text_grid_printf(grid, "%" PRIu32, alone->pulls);
    } else {
        text_grid_printf(grid, "%" PRIu32 "-%" PRIu32, alone->least_pulls, alone->most_pulls);
    }
}

static bool print_arms(const ScheduleLog *log, const Audit *audit, size_t top, Error *error) {
    AuditRow *const rows = memory_new(log->arm_count, sizeof *rows, error);
    if (rows == NULL) {
        return false;
    }
    for (uint32_t index = 0; index < log->arm_count; index++) {
        const ArmDiscretion *const arm = &audit->arms[index];
        rows[index] = (AuditRow){index, arm->rounds,
                                 (uint64_t)arm->steered_to + arm->steered_from + arm->voids +
                                     arm->retirements + arm->price_changes};
    }
    qsort(rows, log->arm_count, sizeof *rows, by_deeds_then_rounds);
    TextGrid grid = {.alignment = "lrrrrrrr", .shortens_first = true};
    text_grid_headings(&grid, "arm\trounds\twon\tlost\toffers\tvoids\tretired for\tunsteered");
    for (size_t row = 0; row < log->arm_count && row < top; row++) {
        add_row(&grid, log, audit, rows[row].arm);
    }
    free(rows);
    putchar('\n');
    if (!text_grid_print(&grid, error)) {
        return false;
    }
    if (top < log->arm_count) {
        terminal_line("and %zu more; --top or --json shows them", log->arm_count - top);
    }
    terminal_line(
        "\"won\" and \"lost\" are rounds that lists or offers moved. \"unsteered\" is what "
        "the arm gets without lists, offers, voids or retirements, over the seeds tried.");
    return true;
}

bool audit_print(const ScheduleLog *log, const Audit *audit, size_t top, Error *error) {
    static const char *const HEADLINES[] = {[AUDIT_PASSED] = "Passed",
                                            [AUDIT_UNCHECKED] = "Unchecked",
                                            [AUDIT_STEERED] = "Steered",
                                            [AUDIT_FAILED] = "Failed"};
    AuditWords words;
    const bool ok = audit_words_make(log, audit, &words, error);
    if (ok) {
        terminal_line("%s. %s", HEADLINES[audit->outcome], words.summary.data);
        puts("\nLeft to the platform:");
        for (size_t note = 0; note < words.note_count; note++) {
            terminal_line("- %s", words.notes[note].data);
        }
    }
    audit_words_free(&words);
    return ok && (top == 0 || log->round_count == 0 || print_arms(log, audit, top, error));
}
