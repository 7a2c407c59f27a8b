/* The part of a capture that --from and --to choose. */
#ifndef ROCE_CLI_WINDOW_H
#define ROCE_CLI_WINDOW_H

#include "instant.h"
#include "options.h"

/* All zeros is the whole capture. */
struct window {
    struct instant from;
    struct instant to;
};

/* Times from 1970; both belong to it. */
struct span {
    int64_t from_ns;
    int64_t to_ns;
};

extern const struct option_group window_options;

bool window_narrows(const struct window *window);

/* Whether it can be told without a capture that --from is later than --to. */
bool window_is_reversed(const struct window *window);

/* In a capture whose first frame came at `origin_ns`. */
struct span window_span(const struct window *window, int64_t origin_ns);

#endif
