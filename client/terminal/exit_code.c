#include "client/terminal/exit_code.h"

#include "client/terminal/terminal.h"

static ExitCode code_of(ErrorKind kind) {
    switch (kind) {
    case ERROR_UNREADABLE:
    case ERROR_OVER_LIMIT:
    case ERROR_INVALID:
    case ERROR_UNKNOWN_FIELD:
    case ERROR_UNSUPPORTED:
        return EXIT_BAD_INPUT;
    case ERROR_NOT_FOUND:
        return EXIT_NOT_FOUND;
    case ERROR_EXPERIMENT_EXISTS:
    case ERROR_ARM_EXISTS:
    case ERROR_DELETED:
    case ERROR_STOPPED:
    case ERROR_BUDGET_SPENT:
    case ERROR_NO_ARM_AVAILABLE:
    case ERROR_TASK_CONFLICT:
    case ERROR_IDEMPOTENCY_CONFLICT:
    case ERROR_SCHEDULE_GAP:
    case ERROR_SCHEDULE_REWRITTEN:
    case ERROR_SCHEDULE_OTHER_ID:
    case ERROR_ROUND_NOT_IMPORTED:
    case ERROR_ROUND_VOIDED:
    case ERROR_REWARD_CONFLICT:
        return EXIT_CONFLICT;
    case ERROR_UNAUTHORIZED:
    case ERROR_FORBIDDEN:
        return EXIT_DENIED;
    case ERROR_BUSY:
        return EXIT_UNAVAILABLE;
    default:
        return EXIT_FAILED;
    }
}

/* At a terminal, the option history_id_column is --history-id-column. */
static void write_with_flags(Buffer *out, const Error *error) {
    size_t written = 0;
    for (size_t i = 0; i < error->option_count; i++) {
        const ErrorOption *const option = &error->options[i];
        buffer_add(out, error->detail + written, option->start - written);
        buffer_add_string(out, "--");
        for (const char *at = option->name; *at != '\0'; at++) {
            buffer_add(out, *at == '_' ? "-" : at, 1);
        }
        written = (size_t)option->start + option->length;
    }
    buffer_add_string(out, error->detail + written);
}

ExitCode exit_report(const Error *error) {
    Buffer detail = {0};
    write_with_flags(&detail, error);
    terminal_note("%s", detail.failed ? error->detail : buffer_text(&detail).data);
    buffer_free(&detail);
    return code_of(error->kind);
}
