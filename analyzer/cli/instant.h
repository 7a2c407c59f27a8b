/* A point in a capture, as people type it. */
#ifndef ROCE_CLI_INSTANT_H
#define ROCE_CLI_INSTANT_H

#include <stdbool.h>
#include <stdint.h>

struct instant {
    bool is_absolute; /* counts from 1970, not from the first frame */
    int64_t ns;
};

/* "1.5" or "1500ms" after the first frame; "@1798168124.6"; "2026-12-25T03:08:44.6Z" in UTC. */
bool parse_instant(const char *text, struct instant *instant);

#endif
