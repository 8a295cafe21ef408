/* The files that describe arms, their options, and the form that carries them unchanged. */
#ifndef BLINDPICK_TERMINAL_ARM_FILES_H
#define BLINDPICK_TERMINAL_ARM_FILES_H

#include "client/http/parameters.h"
#include "client/terminal/table_flags.h"
#include "common/documents/experiment_input.h"

enum {
    ARM_FILE_HISTORY,
    ARM_TABLE_COUNT = 4, /* the files that have options come first */
    ARM_FILE_ARMS = ARM_TABLE_COUNT + 1,
    ARM_FILE_COUNT
};

/* It points into itself, so it must not move after arm_files_declare. */
typedef struct {
    OptionGroup file_group;
    OptionGroup table_groups[ARM_TABLE_COUNT];
    /* private */
    OptionList histories;
    const char *history_gold;
    const char *paths[ARM_FILE_COUNT]; /* of the other files */
    Option options[ARM_FILE_COUNT + 1];
    TableFlags tables[ARM_TABLE_COUNT];
} ArmFiles;

/* For a list of groups. */
#define ARM_TABLE_GROUPS(files)                                                                    \
    (files).table_groups[0], (files).table_groups[1], (files).table_groups[2],                     \
        (files).table_groups[3]

void arm_files_declare(ArmFiles *files);

bool arm_files_given(const ArmFiles *files);

/* Adds the files, their table options, and the arms that the command line names, if any. */
bool arm_files_add(const ArmFiles *files, const char *const *arms, size_t arm_count,
                   Parameters *form, Error *error);

/* Reads the form as the sampler will. Release `input` also after a failure. */
bool arm_files_parse(const Parameters *form, ExperimentInput *input, Error *error);

#endif
