/* A point in a capture, as people type it or paste it. */
#ifndef ROCE_CLI_INSTANT_H
#define ROCE_CLI_INSTANT_H

#include <stdbool.h>
#include <stdint.h>

enum instant_kind {
    INSTANT_NONE,
    INSTANT_OFFSET, /* from the first frame */
    INSTANT_DATE,   /* from 1970 */
    INSTANT_CLOCK,  /* from midnight, on the day of the capture */
};

struct instant {
    enum instant_kind kind;
    int64_t ns;
    bool is_local;  /* a clock time without a zone, as top, tcpdump and Wireshark show it */
    int64_t cut_ns; /* how much later the moment may be, if its last digits were cut off */
};

/*
 * An offset: "1.5", "+0.021861 s", "20ms". A date: "@1798168124.6", JSON's "1798168124600000000",
 * "2026-12-25 03:08:44.6 UTC", "20261225T030844Z", "Dec 25, 2026 03:08:44 +01:00"; without a zone
 * it is in UTC. A clock time: "03:08:44.6".
 */
bool parse_instant(const char *text, struct instant *instant);

/* Its time from 1970, in a capture whose first frame came at `origin_ns`. */
int64_t instant_time(const struct instant *instant, int64_t origin_ns);

#endif
