#include "client/commands/audit/audit_print.h"
#include "client/commands/audit/audit_report.h"
#include "client/http/log_fetch.h"
#include "client/http/reply.h"
#include "client/run/folder/run_folder.h"
#include "client/terminal/files.h"
#include "common/linalg/linalg.h"

#include <inttypes.h>

typedef struct {
    ClientConnection connection;
    RunFolder run;
    const char *name;
    const char *side;
    OptionList files;
    uint64_t top;
    ScheduleCopy copy;
} AuditCommand;

/* An audit of the first pages must not pass for one of the schedule. */
static bool read_files(const OptionList *files, ScheduleCopy *copy, Error *error) {
    bool ok = true;
    for (size_t i = 0; ok && i < files->count; i++) {
        Buffer content = {0};
        ok = file_read(files->items[i], &content, error) &&
             (schedule_copy_add_pages(copy, buffer_text(&content), error) ||
              FAIL_AT(error, "%s", file_label(files->items[i])));
        buffer_free(&content);
    }
    return ok && (!copy->more ||
                  FAIL(error, ERROR_INVALID,
                       "the schedule goes on after revision %" PRIu64 "; give its other pages too",
                       copy->log.revision));
}

static bool fetch_copy(AuditCommand *command, Error *error) {
    ClientConnection *const connection = &command->connection;
    if (!run_folder_open(&command->run, connection, &command->name, NULL, error)) {
        return false;
    }
    if (!log_fetch(&connection->recommender, command->name, &command->copy, error)) {
        connection_suggest_relay(error);
        if (!connection->recommender.url_given) {
            error_append(error, "; --side sampler checks the sampler's own log");
        }
        return false;
    }
    return true;
}

static bool load(AuditCommand *command, const char **source, Error *error) {
    if (command->files.count > 0) {
        *source = "file";
        return read_files(&command->files, &command->copy, error);
    }
    *source = command->side != NULL ? command->side : "recommender";
    return strcmp(*source, "sampler") == 0
               ? log_fetch(&command->connection.sampler, command->name, &command->copy, error)
               : fetch_copy(command, error);
}

static bool print_json(const char *source, const ScheduleCopy *copy, const Audit *audit,
                       Error *error) {
    Buffer json = {0};
    const bool ok = audit_report_write(&json, source, copy, audit, true, error) &&
                    reply_print_json(buffer_text(&json), error);
    buffer_free(&json);
    return ok;
}

static ExitCode check(AuditCommand *command) {
    linalg_setup();
    const ScheduleCopy *const copy = &command->copy;
    const char *source = NULL;
    Audit audit = {0};
    Error error;
    bool ok = linalg_reserve(1, &error) && load(command, &source, &error);
    run_folder_close(&command->run, &command->connection);
    ok = ok && audit_log(&copy->log, &audit, &error) &&
         (command->connection.json ? print_json(source, copy, &audit, &error)
                                   : audit_print(&copy->log, &audit, command->top, &error));
    const ExitCode code = audit.outcome == AUDIT_PASSED ? EXIT_OK : EXIT_FAILED;
    audit_free(&audit);
    log_free(&command->copy.log);
    return ok ? code : exit_report(&error);
}

static ExitCode audit_command(int argc, char **argv) {
    static const char *const SIDES[] = {"recommender", "sampler", NULL};
    AuditCommand command = {.top = 10};
    const Option options[] = {
        {"file", "FILE", "pages of the schedule document, in place of NAME",
         .list = &command.files},
        run_folder_option(&command.run),
        {"side", "SIDE", "whose log to check (default: recommender)", .string = &command.side,
         .choices = SIDES},
        {"top", "N", "rows of the table of arms (default: 10)", .count = &command.top},
    };
    Arguments arguments;
    if (!connection_parse(&command.connection, SIDE_BOTH, &COMMAND_AUDIT, argc, argv,
                          &OPTION_GROUP("Options", options), 1, &arguments)) {
        return arguments.exit_code;
    }
    command.name = arguments.operands[0];
    const bool has_daemon = command.name != NULL || command.run.path != NULL;
    if (has_daemon == (command.files.count > 0)) {
        return options_misuse(&COMMAND_AUDIT, "audit needs NAME or --state, or else --file");
    }
    if (command.side != NULL && (command.files.count > 0 || command.run.path != NULL)) {
        return options_misuse(&COMMAND_AUDIT, "--side goes with neither --file nor --state");
    }
    return check(&command);
}

const Command COMMAND_AUDIT = {
    .name = "audit",
    .operands = "[NAME]",
    .most_operands = 1,
    .summary = "check that the platform followed its published method",
    .description =
        "Replays the experiment's method on the recommender's copy of the schedule, which is the "
        "log that the answer rests on. It says that every round is what the method gives, or which "
        "is the first that is not, and sums up by arm what was left to the platform.\n"
        "The exit status is 0 if every round was checked and is right. It is 1 if any is wrong or "
        "cannot be checked, or if lists of available arms and offers, not the method, decided most "
        "of them.",
    .examples = "blindpick audit birds\n"
                "blindpick audit --file schedule.json --json",
    .run = audit_command,
};
