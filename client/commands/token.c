#include "client/http/token.h"
#include "client/terminal/options.h"
#include "client/terminal/terminal.h"
#include "common/base/words.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static const char *const ROLES[] = {"admin", "requester", "schedule", "feedback", "read", NULL};

static bool append_line(const char *path, const char *line, Error *error) {
    const int file = open(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    bool ok = file >= 0;
    if (ok) {
        /* An editor may have left the last line without its end. */
        char last = '\n';
        const off_t size = lseek(file, 0, SEEK_END);
        ok = (size <= 0 || pread(file, &last, 1, size - 1) == 1) &&
             dprintf(file, "%s%s\n", last == '\n' ? "" : "\n", line) > 0 && fsync(file) == 0;
        ok = close(file) == 0 && ok;
    }
    return ok || FAIL(error, ERROR_INTERNAL, "cannot write %s: %s", path, strerror(errno));
}

static ExitCode token(int argc, char **argv) {
    const char *role = NULL;
    const char *prefix = NULL;
    const char *path = NULL;
    const Option options[] = {
        {"role", "ROLE", "what the token allows", .string = &role, .choices = ROLES},
        {"prefix", "PREFIX", "limit it to experiments whose names start so", .string = &prefix},
        {"add-to", "FILE",
         "append the line to this token file, which is created private, and print the token alone",
         .string = &path},
    };
    Arguments arguments;
    if (!options_parse(&COMMAND_TOKEN, argc, argv, &OPTION_GROUP("Options", options), 1,
                       &arguments)) {
        return arguments.exit_code;
    }
    if (role == NULL) {
        return options_misuse(&COMMAND_TOKEN, "token needs --role");
    }
    if (prefix != NULL && !name_is_valid(text_of(prefix))) {
        return options_misuse(&COMMAND_TOKEN, "--prefix: no experiment's name starts with \"%s\"",
                              prefix);
    }
    Error error;
    Buffer line = {0};
    bool ok = token_make(&line, &error);
    const size_t token_size = line.size;
    buffer_printf(&line, " %s%s%s", role, prefix == NULL ? "" : " ", prefix == NULL ? "" : prefix);
    ok = ok && buffer_ok(&line, &error) && (path == NULL || append_line(path, line.data, &error));
    if (ok) {
        printf("%.*s\n", (int)(path == NULL ? line.size : token_size), line.data);
    }
    buffer_free(&line);
    return exit_code(ok, &error);
}

const Command COMMAND_TOKEN = {
    .name = "token",
    .summary = "make an access token",
    .description =
        "Makes a random token and prints its line for a daemon's token file: TOKEN ROLE [PREFIX]. "
        "The token is the first word. A running daemon reads its file again on SIGHUP.\n"
        "Make separate tokens for the sampler and the recommender. A relay needs the role "
        "schedule on each. The role requester runs an experiment that an admin has created: it "
        "asks for rounds, voids, stops, gives and corrects feedback, and reads.",
    .examples = "blindpick token --role read --prefix acme-\n"
                "blindpick token --role schedule --add-to sampler.tokens > relay-sampler.token",
    .run = token,
};
