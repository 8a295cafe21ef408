#include "client/terminal/answer_files.h"

#include "client/terminal/files.h"
#include "client/terminal/reading_print.h"
#include "client/terminal/terminal.h"
#include "common/json/figures.h"

/* A second answer would count an arm's opinion twice. */
static bool drop_repeats(AnswerFile *file, Error *error) {
    IdTable pairs = {0};
    bool ok = true;
    for (size_t index = 0; ok && index < file->count; index++) {
        const GivenAnswer answer = file->answers[index];
        const uint32_t pair[] = {answer.arm, answer.task};
        const size_t known = pairs.count;
        uint32_t place = 0;
        ok = ids_intern(&pairs, (Text){(const char *)pair, sizeof pair}, &place, error);
        if (place == known) {
            file->answers[place] = answer;
        }
    }
    if (ok && pairs.count < file->count) {
        terminal_note("left out %zu answer%s of an arm to a task that it had answered",
                      file->count - pairs.count, plural(file->count - pairs.count));
        file->count = pairs.count;
    }
    ids_free(&pairs);
    return ok;
}

bool gold_file_read(AnswerFile *file, const char *path, const TableOptions *options, Error *error) {
    Buffer content = {0};
    const bool ok = file_read(path, &content, error) &&
                    (answer_file_add_gold(file, buffer_text(&content), options, error) ||
                     FAIL_AT(error, "%s", file_label(path)));
    buffer_free(&content);
    return ok;
}

static bool add_gold(AnswerFile *file, const char *path, Error *error) {
    return gold_file_read(file, path, &(TableOptions){0}, error) &&
           (file->gold.standing > 0 ||
            FAIL(error, ERROR_INVALID, "%s has no right answer", file_label(path)));
}

bool answer_files_read(AnswerFile *file, const char *const *paths, size_t count,
                       const TableOptions *options, const char *gold_path, Error *error) {
    Buffer content = {0};
    bool ok = options->arm.count == 0 || options->arm.count == count ||
              table_options_refuse("give {arm} once for each file", error);
    for (size_t index = 0; ok && index < count; index++) {
        const char *const arm = options->arm.count > 0 ? options->arm.items[index] : NULL;
        buffer_truncate(&content, 0);
        ok = file_read(paths[index], &content, error) &&
             (answer_file_add(file, buffer_text(&content), options, arm, error) ||
              FAIL_AT(error, "%s", file_label(paths[index])));
    }
    buffer_free(&content);
    if (ok && file->skipped > 0) {
        terminal_note("left out %zu row%s without an answer, or by --where", file->skipped,
                      plural(file->skipped));
    }
    return ok && (file->count > 0 || FAIL(error, ERROR_INVALID, "no row has an answer")) &&
           drop_repeats(file, error) && reading_print_lookalikes(&file->arms, "arms", error) &&
           reading_print_lookalikes(&file->groups, "groups", error) &&
           (gold_path == NULL || add_gold(file, gold_path, error));
}

bool answer_files_grade(const char *const *paths, size_t count, const TableOptions *options,
                        const char *gold_path, ScoreTable *table, Error *error) {
    AnswerFile file = {0};
    *table = (ScoreTable){0};
    const bool ok = answer_files_read(&file, paths, count, options, gold_path, error) &&
                    answer_file_grade(&file, table, error);
    answer_file_free(&file);
    return ok;
}
