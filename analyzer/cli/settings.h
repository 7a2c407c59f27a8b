/* The options that commands share, so that each has one spelling and one meaning. */
#ifndef ROCE_CLI_SETTINGS_H
#define ROCE_CLI_SETTINGS_H

#include "live_options.h"
#include "options.h"
#include "report/selection.h"
#include "window.h"

enum color_mode {
    COLOR_AUTO,
    COLOR_ALWAYS,
    COLOR_NEVER,
};

struct settings {
    const char *const *paths; /* the operands */
    size_t path_count;

    const char *filter;
    unsigned threads; /* 0 if not given */
    struct roce_decode_options decode;
    struct roce_engine_options engine;
    struct roce_selection selection;
    struct window window;
    const char *output_path; /* NULL for standard output */
    enum color_mode color;
    struct live_settings live;
};

void default_settings(struct settings *settings);

/* For `apply`: a number of rows, or SIZE_MAX for "all". */
const char *set_row_count(size_t *rows, const char *value);

extern const struct option_group input_options;
extern const struct option_group analysis_options;
extern const struct option_group selection_options;
extern const struct option_group output_options;

#endif
