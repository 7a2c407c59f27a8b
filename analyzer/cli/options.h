/* Commands and their options as tables, which drive both parsing and --help. */
#ifndef ROCE_CLI_OPTIONS_H
#define ROCE_CLI_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>

#include "dissector/address.h"
#include "messages.h"

struct settings;

struct option_spec {
    const char *name;
    char letter;       /* or 0 */
    const char *value; /* its name in the help; NULL if the option takes none */
    const char *help;
    /* Returns NULL, or what is wrong with the value: "expected ...". */
    const char *(*apply)(void *target, const char *value);
    bool is_list; /* takes several values at once, so `apply` must change nothing when it fails */
    const char *(*formats)(size_t index); /* of --format, for a hint when -o names one */
    struct roce_text (*default_text)(const struct settings *defaults); /* for the help, or NULL */
};

struct option_group {
    const char *title;
    const struct option_spec *options; /* ends with a row of zeros */
};

#define MAX_SHARED_GROUPS 6

struct command {
    const char *name;
    const char *summary;
    const char *operands;
    const char *description;
    const char *examples;
    const struct option_spec *options;                    /* applied to the command's own struct */
    const struct option_group *shared[MAX_SHARED_GROUPS]; /* applied to struct settings */
    enum exit_status (*run)(int argc, char **argv);       /* argv[0] is the command's name */
};

extern const struct command report_command;
extern const struct command dump_command;
extern const struct command top_command;
extern const struct command monitor_command;
extern const struct command extract_command;
extern const struct command compare_command;
extern const struct command diff_command;

/*
 * Fills `settings`, from the defaults, and `own`. Returns false if the command is to end with
 * `status` instead of running: after --help, or a message about wrong usage.
 */
bool parse_options(const struct command *command, int argc, char **argv, struct settings *settings,
                   void *own, enum exit_status *status);

enum exit_status print_command_help(const struct command *command);

/* For `apply`: "expected a, b or c", from names that end with NULL. Valid until the next call. */
const char *expected_one_of(const char *(*name_at)(size_t index));

/* For `apply`: finds `value` among the names, or returns expected_one_of() them. */
const char *choose(const char *(*name_at)(size_t index), const char *value, size_t *index);

#endif
