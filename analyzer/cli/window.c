#include "window.h"

#include "settings.h"

static const char *set_instant(struct instant *instant, const char *value)
{
    return parse_instant(value, instant)
               ? NULL
               : "expected a time after the first frame, such as 1.5 or 20ms; or @SECONDS from "
                 "1970; or a date in UTC, such as 2026-03-01T12:00:00.5";
}

static const char *set_from(void *target, const char *value)
{
    return set_instant(&((struct settings *)target)->window.from, value);
}

static const char *set_to(void *target, const char *value)
{
    return set_instant(&((struct settings *)target)->window.to, value);
}

const struct option_group window_options = {
    "Time window",
    (const struct option_spec[]){
        {"from", 0, "WHEN",
         "Nothing before this time: 1.5 or 20ms after the first frame, @SECONDS from 1970, "
         "2026-03-01T12:00:00.5 in UTC, or 12:00:00.5 in local time",
         .apply = set_from},
        {"to", 0, "WHEN", "Nothing after this time", .apply = set_to},
        {0},
    },
};

bool window_narrows(const struct window *window)
{
    return window->from.kind != INSTANT_NONE || window->to.kind != INSTANT_NONE;
}

bool window_is_reversed(const struct window *window)
{
    /* Two clock times may have midnight between them. */
    return window->from.kind == window->to.kind && window->from.kind != INSTANT_CLOCK &&
           window->from.ns > window->to.ns + window->to.cut_ns;
}

struct span window_span(const struct window *window, int64_t origin_ns)
{
    struct span span = {instant_time(&window->from, origin_ns), ROCE_TIME_MAX};
    if (window->to.kind != INSTANT_NONE)
        span.to_ns = instant_time(&window->to, origin_ns) + window->to.cut_ns;
    return span;
}
